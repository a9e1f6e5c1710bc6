/* Resamples windows into the grid, and finds in them the time that threads were kept off a CPU. */
#include "analysis/workings.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* No disk takes longer for a page, so one stray fault cannot claim a program's own sleep. */
static const double LONGEST_FAULT_S = 0.02;

/* The recorder's figure for the host's load is of a span centred about this long ago. */
static const double LOAD_LAG_S = 0.2;

/* A hold-up smaller than this part of a window does not say when a disturbance began. */
static const double NOTICEABLE = 0.1;

/* A lost block may have been the one that described some lanes. */
enum {
    LANES_UNDESCRIBED = 256
};

/* Steal and throttling are read less often than windows close, so they are used up as needed. */
struct credit {
    double stolen_s, throttled_s;
};

static double seconds(uint64_t microseconds)
{
    return (double)microseconds * 1e-6;
}

static double draw(double *credit, double wanted)
{
    double drawn = fmin(*credit, wanted);
    *credit = (*credit - drawn) / 2;
    return drawn;
}

/* Each cause takes what it can prove of the time off the CPU; the rest is the program's sleep. */
static void find_holdups(const struct window_row *window, const struct activity_row *activity,
                         struct credit *credit, double *held)
{
    double queued = fmin(seconds(activity->queued_us), seconds(window->length_us));
    double wanted =
        fmax(queued, seconds(activity->off_cpu_us) - seconds(activity->synchronisation_us) -
                         seconds(activity->io_us));
    credit->throttled_s += seconds(window->throttled_us);
    credit->stolen_s += seconds(activity->stolen_us);

    held[CAUSE_THROTTLED] = draw(&credit->throttled_s, wanted);
    held[CAUSE_PREEMPTED] = fmin(queued, wanted - held[CAUSE_THROTTLED]);
    double rest = wanted - held[CAUSE_THROTTLED] - held[CAUSE_PREEMPTED];
    if (window->stopped_us && !window->throttled_us) {
        /* A stop also holds up a thread that is in I/O, or spins in a wait. */
        held[CAUSE_STOPPED] = fmin(seconds(window->stopped_us),
                                   fmax(rest, seconds(activity->off_cpu_us) - queued -
                                                  seconds(activity->synchronisation_us)));
        rest = fmax(0, rest - held[CAUSE_STOPPED]);
    }
    held[CAUSE_STEAL] = draw(&credit->stolen_s, rest);
    held[CAUSE_PAGING] =
        fmin(rest - held[CAUSE_STEAL], (double)activity->major_faults * LONGEST_FAULT_S);
}

static void note_onset(struct cell *cell, struct interval column, struct interval when)
{
    if (cell->ending <= cell->onset)
        cell->onset = (float)fmax(column.start, when.start);
    cell->ending = (float)fmin(column.end, when.end);
}

static void add_activity(const struct grid *grid, struct track *track, struct interval when,
                         const struct activity_row *activity, const double *held)
{
    double length = when.end - when.start;
    double running = fmax(0, length - seconds(activity->off_cpu_us));
    double waiting =
        fmin(length, seconds(activity->communication_us) + seconds(activity->synchronisation_us));
    double io = fmin(length - waiting, seconds(activity->io_us));
    double all_held = 0;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        all_held += held[cause];
    track->running_s += running;
    double asleep = length - running - seconds(activity->synchronisation_us) - io -
                    fmax(all_held, seconds(activity->queued_us));
    asleep = fmax(0, fmin(asleep, length - waiting - io));

    struct columns columns = grid_columns(grid, when);
    for (size_t column = columns.first; column < columns.end; column++) {
        struct cell *cell = &track->cells[column];
        double share = grid_share(grid, column, when);
        cell->running += (float)(share * running);
        cell->queued += (float)(share * held[CAUSE_PREEMPTED]);
        cell->system += (float)(share * seconds(activity->system_us));
        cell->computing += (float)(share * (length - waiting - io));
        cell->asleep += (float)(share * asleep);
        cell->waiting += (float)(share * waiting);
        cell->io += (float)(share * io);
        cell->meetings += (float)(share * (double)activity->meetings);
        cell->minor_faults += (float)(share * (double)activity->minor_faults);
        cell->major_faults += (float)(share * (double)activity->major_faults);
        for (enum cause cause = 0; cause < CAUSES; cause++)
            cell->held[cause] += (float)(share * held[cause]);
        if (all_held > NOTICEABLE * length)
            note_onset(cell, grid_interval(grid, column, column + 1), when);
        if (share * length < fmin(length, grid->width_s) / 3)
            continue;
        cell->cpu = (int)lesser(activity->cpu, INT32_MAX);
        if (activity->arithmetic_probe_ns)
            cell->arithmetic_ns = (float)activity->arithmetic_probe_ns;
        if (activity->memory_probe_ns)
            cell->memory_ns = (float)activity->memory_probe_ns;
    }
}

static void add_host_load(struct workings *workings, size_t host, struct interval when,
                          const struct window_row *window)
{
    when = (struct interval){when.start - LOAD_LAG_S, when.end - LOAD_LAG_S};
    struct columns columns = grid_columns(&workings->grid, when);
    for (size_t column = columns.first; window->host_busy_percent && column < columns.end; column++)
        workings->foreign[host][column] = (float)(window->host_busy_percent - 1) / 100;
}

/* The kernel adds a wait for the CPU only once it is over, which may be windows later. */
static void backdate_queue_time(const struct member *member, struct tables *tables)
{
    uint64_t *owed = memory_zeroed(member->lanes.count, sizeof *owed);
    for (size_t i = tables->activity.count; i--;) {
        struct activity_row *activity = &tables->activity.items[i];
        size_t lane;
        if (!index_find(&member->lanes, activity->lane, &lane))
            continue;
        owed[lane] += activity->queued_us;
        activity->queued_us = lesser(owed[lane], activity->off_cpu_us);
        owed[lane] -= activity->queued_us;
    }
    free(owed);
}

/* The same holds for throttling, which is also read less often than windows close. */
static void backdate_throttling(struct tables *tables)
{
    uint64_t owed = 0;
    size_t end = tables->activity.count;
    for (size_t i = tables->window.count; i--;) {
        struct window_row *window = &tables->window.items[i];
        uint64_t queued_us = 0;
        for (uint64_t left = window->activities; left; left--)
            queued_us = greater(queued_us, tables->activity.items[--end].queued_us);
        owed += window->throttled_us;
        window->throttled_us = greater(window->throttled_us, lesser(owed, queued_us));
        owed = advance(queued_us, owed) /
               ((double)queued_us > NOTICEABLE * (double)window->length_us ? 1 : 2);
    }
}

/* When MPI_Finalize ran, if that was long enough to matter. */
static struct interval shutdown_of(const struct workings *workings, const struct member *member,
                                   const struct tables *tables)
{
    FOR_EACH (outlier, &tables->outlier) {
        size_t number;
        if (!index_find(&member->fragment_ids, outlier->fragment, &number))
            continue;
        const struct member_fragment *fragment = &member->fragments.items[number];
        const struct group *group =
            &workings->tracks.items[fragment->track].groups.items[fragment->group];
        double start = member_time(member, outlier->start_ns);
        if (group->kind == CALL_FINALIZE && !group->computation)
            return (struct interval){start, start + seconds(outlier->time_us)};
    }
    return (struct interval){0};
}

/* While MPI starts and ends, ranks and the launcher always compete. In a hang no work is delayed.
 */
static bool can_be_held_up(const struct member *member, struct interval shutdown,
                           struct interval when)
{
    return when.end > member->ready_s + 0.01 && when.start < member->stuck_s &&
           interval_overlap(when, shutdown) < (when.end - when.start) / 2;
}

static void read_windows(struct study *study, const struct member *member,
                         const struct stream *stream)
{
    struct workings *workings = study->workings;
    struct credit *credits = memory_zeroed(member->lanes.count, sizeof *credits);
    double room_s = 2 * study->wall_s + 1;
    struct interval shutdown = shutdown_of(workings, member, &stream->tables);
    size_t next = 0; /* activity */
    for (size_t i = 0; i < stream->tables.window.count; i++) {
        const struct window_row *window = &stream->tables.window.items[i];
        double start = member_time(member, stream->window_starts.items[i]);
        struct interval when = {start, start + seconds(window->length_us)};
        /* Only made-up windows overlap, or name a lane twice, and they could take for ever. */
        if ((room_s -= when.end - when.start) < 0 ||
            window->activities > member->lanes.count + LANES_UNDESCRIBED) {
            next += window->activities;
            continue;
        }
        add_host_load(workings, member->host, when, window);
        for (uint64_t left = window->activities; left; left--) {
            const struct activity_row *activity = &stream->tables.activity.items[next++];
            struct track *track = member_track(study, member, activity->lane);
            if (!track)
                continue;
            double held[CAUSES] = {0};
            if (can_be_held_up(member, shutdown, when))
                find_holdups(window, activity,
                             &credits[track - &workings->tracks.items[member->first_track]], held);
            add_activity(&workings->grid, track, when, activity, held);
        }
    }
    free(credits);
}

/* Runtimes bind threads soon after they start, so the longest binding is the one that matters. */
static void read_bindings(struct study *study, struct member *member, const struct tables *tables)
{
    struct span {
        double until, longest;
    } *spans = memory_zeroed(member->lanes.count, sizeof *spans);
    for (size_t i = tables->lane.count; i--;) {
        const struct lane_row *row = &tables->lane.items[i];
        struct track *track = member_track(study, member, row->id);
        struct span *span = &spans[track - &study->workings->tracks.items[member->first_track]];
        double since = member_time(member, row->since_ns);
        double length = (track->cpus ? span->until : member->life.end) - since;
        if (!track->cpus || length > span->longest) {
            track->cpus = study_keep(study, row->cpus);
            span->longest = length;
        }
        span->until = since;
        member->host_cpus = greater(member->host_cpus, row->host_cpus);
        member->remote_permille =
            member->remote_permille ? member->remote_permille : row->remote_permille;
    }
    free(spans);
}

static void read_neighbours(struct study *study, const struct member *member,
                            const struct tables *tables)
{
    FOR_EACH (row, &tables->neighbour) {
        double start = member_time(member, row->start_ns);
        *ARRAY_ADD(&study->workings->neighbours) =
            (struct neighbour){member->host,
                               {start, start + seconds(row->length_us)},
                               row->pid,
                               study_keep(study, row->name),
                               seconds(row->cpu_us),
                               (int)lesser(row->cpu, INT32_MAX) - 1,
                               row->own};
    }
}

static void read_details(struct study *study, const struct member *member,
                         const struct tables *tables)
{
    FOR_EACH (row, &tables->detail) {
        size_t number;
        if (!row->instructions || !index_find(&member->fragment_ids, row->fragment, &number))
            continue;
        const struct member_fragment *fragment = &member->fragments.items[number];
        struct track *track = &study->workings->tracks.items[fragment->track];
        *ARRAY_ADD(&track->details) =
            (struct detail){fragment->group, member_time(member, row->end_ns), *row};
    }
}

void timeline_read(struct study *study)
{
    struct workings *workings = study->workings;
    struct grid *grid = &workings->grid;
    *grid = grid_for(isnan(study->start_unix_s) ? 0 : study->start_unix_s, study->wall_s,
                     workings->tracks.count);
    workings->foreign = memory_zeroed(study->hosts.count, sizeof *workings->foreign);
    for (size_t host = 0; host < study->hosts.count; host++) {
        workings->foreign[host] = memory_zeroed(grid->columns, sizeof **workings->foreign);
        for (size_t column = 0; column < grid->columns; column++)
            workings->foreign[host][column] = NAN;
    }
    FOR_EACH (track, &workings->tracks) {
        track->cells = memory_zeroed(grid->columns, sizeof *track->cells);
        struct interval life = workings->members.items[track->member].life;
        for (size_t column = 0; column < grid->columns; column++)
            track->cells[column].present =
                (float)interval_overlap(life, grid_interval(grid, column, column + 1));
    }
    FOR_EACH (member, &workings->members) {
        struct stream stream;
        recording_read_process(workings->recording, member->writer, EXTENT_NO_USAGES, &stream);
        backdate_queue_time(member, &stream.tables);
        backdate_throttling(&stream.tables);
        read_windows(study, member, &stream);
        read_bindings(study, member, &stream.tables);
        read_neighbours(study, member, &stream.tables);
        read_details(study, member, &stream.tables);
        stream_free(&stream);
    }
}
