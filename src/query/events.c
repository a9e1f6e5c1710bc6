/* The table of events, whose parts are the pieces of the trace. */
#include "query/table.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    RANK,
    THREAD,
    CALL,
    START,
    DURATION,
    BYTES,
    PEER,
    SITE,
    END,
    WORLD,
};

static const struct column COLUMNS[] = {
    [RANK] = RANK_COLUMN,
    [THREAD] = THREAD_COLUMN,
    [CALL] = CALL_COLUMN,
    [START] = {"start_s", COLUMN_MOMENT, "from the start of the run"},
    [DURATION] = {"duration_s", COLUMN_REAL, "to the nanosecond"},
    [BYTES] = {"bytes", COLUMN_INTEGER, "that it sent or wrote"},
    [PEER] = {"peer", COLUMN_INTEGER, "the other rank; NULL unless there is exactly one"},
    [SITE] = SITE_COLUMN,
    [END] = {"end_s", COLUMN_MOMENT, "start_s + duration_s"},
    [WORLD] = WORLD_COLUMN,
    {0},
};

static const unsigned BATCH_COLUMNS[COUNT_OF(COLUMNS)] = {
    [CALL] = BATCH_SITE,
    [START] = BATCH_START,
    [DURATION] = BATCH_DURATION,
    [BYTES] = BATCH_BYTES | BATCH_SITE,
    [PEER] = BATCH_PEER,
    [SITE] = BATCH_SITE,
    [END] = BATCH_START | BATCH_DURATION,
};

struct part {
    struct piece piece;
    double first;
    size_t host; /* among those that have wanted ranks */
};

struct choice {
    ARRAY(struct part) parts;
    struct index hosts;
};

static piece_list select_pieces(const struct table_scan *scan, const bool *ranks, const bool *sites)
{
    return trace_select(scan->relation->subject->trace,
                        &(struct trace_filter){ranks, sites, INT64_MIN, INT64_MAX});
}

/*
 * Each task has an equal share of the hosts, and so opens few files. Where a share ends within a
 * host, two tasks divide its pieces.
 */
static bool *choose_ranks(const struct table_scan *scan, struct index *hosts)
{
    struct subject *subject = scan->relation->subject;
    const struct study *study = subject->study;
    bool *wanted = memory_zeroed(study->ranks.count, sizeof *wanted);
    bool *begun_elsewhere = memory_zeroed(study->ranks.count, sizeof *wanted);
    struct box box = {0};
    for (size_t rank = 0; rank < study->ranks.count; rank++)
        if ((wanted[rank] = table_scan_admits_rank(scan, rank, RANK, WORLD, &box)))
            index_add(hosts, study->ranks.items[rank].host);
    for (size_t rank = 0; rank < study->ranks.count; rank++) {
        size_t start = wanted[rank] ? index_add(hosts, study->ranks.items[rank].host) : 0;
        start *= scan->tasks;
        wanted[rank] &= start + scan->tasks > scan->task * hosts->count &&
                        start < (scan->task + 1) * hosts->count;
        begun_elsewhere[rank] = wanted[rank] && start < scan->task * hosts->count;
    }
    uint64_t lost = trace_lost(subject->trace);
    free(select_pieces(scan, begun_elsewhere, NULL).items);
    subject->lost_twice += trace_lost(subject->trace) - lost;
    free(begun_elsewhere);
    return wanted;
}

static bool *choose_sites(const struct table_scan *scan)
{
    size_t count = scan->relation->subject->study->sites.count;
    bool *wanted = memory_zeroed(count, sizeof *wanted);
    struct box box = {0};
    for (size_t site = 0; site < count; site++) {
        box_set(&box, SITE, (double)site, (double)site);
        box_set(&box, CALL, scan->relation->calls[site], scan->relation->calls[site]);
        wanted[site] = formula_admits(scan->formula, &box);
    }
    return wanted;
}

static bool admits_piece(const struct table_scan *scan, const struct piece *piece)
{
    struct box box;
    box.known = 0;
    box_set(&box, THREAD, piece->thread, piece->thread);
    box_set(&box, START, cell_seconds(piece->start_ns), cell_seconds(piece->end_ns));
    box_set(&box, END, cell_seconds(piece->start_ns), cell_seconds(piece->end_ns));
    box_set(&box, DURATION, -INFINITY, cell_seconds(piece->end_ns - piece->start_ns));
    return table_scan_admits_rank(scan, piece->rank, RANK, WORLD, &box);
}

/* Ordinals count the events of all of a rank's pieces, wanted or not. */
static void choose_parts(const struct table_scan *scan, struct choice *choice)
{
    const struct study *study = scan->relation->subject->study;
    bool *ranks = choose_ranks(scan, &choice->hosts), *sites = choose_sites(scan);
    piece_list all = select_pieces(scan, ranks, NULL), at_sites = select_pieces(scan, ranks, sites);
    double *before = memory_zeroed(study->ranks.count, sizeof *before);
    size_t next = 0;
    FOR_EACH (piece, &all) {
        bool has_site = next < at_sites.count && at_sites.items[next].chunk == piece->chunk;
        next += has_site;
        if (has_site && admits_piece(scan, piece))
            *ARRAY_ADD(&choice->parts) = (struct part){
                *piece, first_ordinal(piece->rank, study->ranks.count) + before[piece->rank],
                index_add(&choice->hosts, study->ranks.items[piece->rank].host)};
        before[piece->rank] += piece->events;
    }
    free(before);
    free(all.items);
    free(at_sites.items);
    free(ranks);
    free(sites);
}

static void keep_share(const struct table_scan *scan, struct choice *choice)
{
    struct tally {
        size_t all, seen;
    } *hosts = memory_zeroed(choice->hosts.count, sizeof *hosts);
    FOR_EACH (part, &choice->parts)
        hosts[part->host].all++;
    size_t kept = 0;
    FOR_EACH (part, &choice->parts)
        if (table_scan_owns(scan, part->host, choice->hosts.count, hosts[part->host].seen++,
                            hosts[part->host].all))
            choice->parts.items[kept++] = *part;
    choice->parts.count = kept;
    free(hosts);
}

static void begin(struct table_scan *scan)
{
    struct choice *choice = scan->state = memory_zeroed(1, sizeof *choice);
    choose_parts(scan, choice);
    keep_share(scan, choice);
    scan->parts = choice->parts.count;
}

#define FILL(column, cell)                                      \
    for (size_t i = 0; rows->columns[column] && i < count; i++) \
    rows->columns[column][i] = (cell)

static bool read_part(struct table_scan *scan, size_t number, struct rows *rows,
                      struct batch *batch)
{
    const struct part *part = &((const struct choice *)scan->state)->parts.items[number];
    const struct subject *subject = scan->relation->subject;
    unsigned wanted = 0;
    for (size_t column = 0; column < COUNT_OF(COLUMNS); column++)
        wanted |= scan->wanted & COLUMN_BIT(column) ? BATCH_COLUMNS[column] : 0;
    trace_read(subject->trace, &part->piece, wanted, batch);

    size_t count = batch->count;
    const struct rank *rank = &subject->study->ranks.items[part->piece.rank];
    const struct site *sites = subject->study->sites.items;
    double rank_cell = (double)rank->number, world_cell = (double)rank->world;
    rows_resize(rows, count);
    rows->first = part->first;
    FILL(RANK, rank_cell);
    FILL(THREAD, part->piece.thread);
    FILL(CALL, scan->relation->calls[batch->site[i]]);
    FILL(START, cell_seconds(batch->start_ns[i]));
    FILL(DURATION, cell_seconds(batch->duration_ns[i]));
    FILL(BYTES, cell_bytes(subject->study, sites[batch->site[i]].kind, batch->bytes[i],
                           sites[batch->site[i]].unsized));
    FILL(PEER, cell_if(batch->peer[i] >= 0, batch->peer[i]));
    FILL(SITE, batch->site[i]);
    FILL(END, cell_seconds(batch->start_ns[i] + batch->duration_ns[i]));
    FILL(WORLD, world_cell);
    return true;
}

static void end(struct table_scan *scan)
{
    struct choice *choice = scan->state;
    free(choice->parts.items);
    index_free(&choice->hosts);
    free(choice);
}

const struct table events_table = {"events",       "Every tapped call", COLUMNS,   NEEDS_TRACE,
                                   .begin = begin, .read = read_part,   .end = end};
