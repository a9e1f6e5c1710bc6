/* The tables of windows and of totals, whose parts are the processes. They need no trace. */
#include "query/table.h"

#include "analysis/listing.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

enum {
    RANK,
    WORLD,
};

static const struct column WINDOW_COLUMNS[] = {
    [RANK] = RANK_COLUMN,
    [WORLD] = WORLD_COLUMN,
    THREAD_COLUMN,
    {"start_s", COLUMN_MOMENT, "from the start of the run"},
    {"duration_s", COLUMN_REAL, "50 ms at first, and more as the run goes on"},
    {"compute_s", COLUMN_REAL, "outside tapped calls"},
    {"mpi_s", COLUMN_REAL, "in MPI"},
    {"io_s", COLUMN_REAL, "in file I/O"},
    {"wait_s", COLUMN_REAL, "waiting for other threads; these four make up the duration"},
    {"off_cpu_s", COLUMN_REAL, "not running, for whatever reason"},
    {"queued_s", COLUMN_REAL, "ready to run; the kernel adds it when the wait is over"},
    {"stolen_s", COLUMN_REAL, "taken by the hypervisor"},
    {"system_s", COLUMN_REAL, "in the kernel"},
    {"stopped_s", COLUMN_REAL, "of the whole process, by a signal or the freezer"},
    {"throttled_s", COLUMN_REAL, "of its cgroup, by a CPU quota"},
    {"minor_faults", COLUMN_INTEGER, "page faults without I/O"},
    {"major_faults", COLUMN_INTEGER, "page faults with I/O"},
    {"cpu", COLUMN_INTEGER, "that it last ran on"},
    {"host_busy_cpus", COLUMN_REAL, "by all processes; NULL where this one did not look"},
    {0},
};

static const struct column TOTAL_COLUMNS[] = {
    [RANK] = RANK_COLUMN,
    [WORLD] = WORLD_COLUMN,
    THREAD_COLUMN,
    CALL_COLUMN,
    SITE_COLUMN,
    {"peer", COLUMN_INTEGER, "the rank that the call names, if any"},
    {"path", COLUMN_TEXT, "of the file read or written, if any"},
    {"count", COLUMN_INTEGER, "of calls"},
    {"bytes", COLUMN_INTEGER, "that they sent or wrote"},
    {"time_s", COLUMN_REAL, "in them"},
    {0},
};

struct filling {
    const struct relation *relation;
    const struct rank *rank;
    struct rows *rows;
};

void table_begin_processes(struct table_scan *scan)
{
    const struct study *study = scan->relation->subject->study;
    number_list *processes = scan->state = memory_zeroed(1, sizeof *processes);
    struct box box = {0};
    for (size_t process = 0; process < listing_processes(study); process++)
        if (table_scan_admits_rank(scan, listing_rank(study, process), RANK, WORLD, &box))
            *ARRAY_ADD(processes) = process;
    for (size_t i = 0; i < processes->count; i++)
        if (table_scan_owns(scan, i, processes->count, 0, 1))
            processes->items[scan->parts++] = processes->items[i];
}

static double seconds(uint64_t microseconds)
{
    return (double)microseconds / 1e6;
}

static void add_window(void *context, const struct listed_window *listed)
{
    const struct filling *filling = context;
    const struct window_row *window = listed->window;
    const struct activity_row *activity = listed->activity;
    bool seen = !filling->relation->subject->study->imported_from; /* the scheduler */
    uint64_t tapped = activity->communication_us + activity->io_us + activity->synchronisation_us;
    ROWS_ADD(
        filling->rows, (double)filling->rank->number, (double)filling->rank->world,
        (double)listed->thread, cell_seconds(listed->start_ns), seconds(window->length_us),
        seconds(advance(tapped, window->length_us)), seconds(activity->communication_us),
        seconds(activity->io_us), seconds(activity->synchronisation_us),
        cell_if(seen, seconds(activity->off_cpu_us)), cell_if(seen, seconds(activity->queued_us)),
        cell_if(seen, seconds(activity->stolen_us)), cell_if(seen, seconds(activity->system_us)),
        cell_if(seen, seconds(window->stopped_us)), cell_if(seen, seconds(window->throttled_us)),
        cell_if(seen, (double)activity->minor_faults),
        cell_if(seen, (double)activity->major_faults),
        cell_if(activity->cpu, (double)activity->cpu - 1),
        cell_if(window->host_busy_percent, ((double)window->host_busy_percent - 1) / 100));
}

static void add_total(void *context, const struct listed_total *total)
{
    const struct filling *filling = context;
    const struct relation *relation = filling->relation;
    const struct study *study = relation->subject->study;
    char *path = total->file ? text_valid(total->file) : NULL;
    ROWS_ADD(filling->rows, (double)filling->rank->number, (double)filling->rank->world,
             (double)total->thread, relation->calls[total->site], (double)total->site,
             cell_if(total->peer, (double)total->peer - 1),
             dictionary_find(&relation->dictionary, path), (double)total->count,
             cell_bytes(study, study->sites.items[total->site].kind, total->bytes,
                        study->sites.items[total->site].unsized),
             (double)total->time_ns / 1e9);
    free(path);
}

static bool read_process(struct table_scan *scan, size_t part, struct rows *rows,
                         struct batch *batch)
{
    (void)batch;
    const struct study *study = scan->relation->subject->study;
    size_t process = ((const number_list *)scan->state)->items[part];
    struct filling filling = {scan->relation, &study->ranks.items[listing_rank(study, process)],
                              rows};
    rows->first = first_ordinal(process, listing_processes(study));
    if (scan->relation->table == &windows_table)
        listing_windows(study, process, add_window, &filling);
    else
        listing_totals(study, process, add_total, &filling);
    return true;
}

void table_end_processes(struct table_scan *scan)
{
    free(((number_list *)scan->state)->items);
    free(scan->state);
}

static void add_path(void *dictionary, const char *path)
{
    dictionary_add(dictionary, path);
}

static void list_paths(struct relation *relation)
{
    listing_files(relation->subject->study, add_path, &relation->dictionary);
}

const struct table windows_table = {
    "windows",
    "What each thread did in each window of time; one that slept throughout has no row",
    WINDOW_COLUMNS,
    .begin = table_begin_processes,
    .read = read_process,
    .end = table_end_processes};

const struct table totals_table = {"totals",
                                   "Calls summed by thread, site, peer and file",
                                   TOTAL_COLUMNS,
                                   .list_texts = list_paths,
                                   .begin = table_begin_processes,
                                   .read = read_process,
                                   .end = table_end_processes};
