#include "views/export.h"

#include "base/progress.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_OWN_NUMBER = 1000
};

bool export_wants_rank(const struct export_order *order, size_t rank)
{
    return !order->filter.ranks || order->filter.ranks[rank];
}

piece_list export_pieces(const struct export_order *order, const char *stage)
{
    piece_list pieces = trace_select(order->trace, &order->filter);
    uint64_t events = 0;
    FOR_EACH (piece, &pieces)
        events += piece->events;
    progress_begin(stage, events);
    return pieces;
}

struct stretch export_read(const struct export_order *order, const struct piece *piece,
                           unsigned columns, struct batch *batch)
{
    trace_read(order->trace, piece, columns | BATCH_START, batch);
    progress_advance(piece->events);
    struct stretch wanted = {0, batch->count};
    while (wanted.first < wanted.end && batch->start_ns[wanted.first] < order->filter.start_ns)
        wanted.first++;
    while (wanted.first < wanted.end && batch->start_ns[wanted.end - 1] > order->filter.end_ns)
        wanted.end--;
    for (size_t i = wanted.first; i < wanted.end && batch->start_ns[i] < 0; i++) {
        if (columns & BATCH_DURATION)
            batch->duration_ns[i] =
                (int64_t)advance((uint64_t)-batch->start_ns[i], (uint64_t)batch->duration_ns[i]);
        batch->start_ns[i] = 0;
    }
    return wanted;
}

static bool wants(const struct export_order *order, const struct party *party)
{
    return export_wants_rank(order, party->rank) && party->start_ns >= 0 &&
           party->start_ns >= order->filter.start_ns && party->start_ns <= order->filter.end_ns;
}

void export_replay(const struct export_order *order,
                   void (*message)(void *context, const struct message *message),
                   void (*wait)(void *context, const struct wait *wait), void *context)
{
    struct replay *replay = replay_start(order->trace);
    for (const struct replayed *step; (step = replay_step(replay));) {
        FOR_EACH (each, &step->messages)
            if (wants(order, &each->send) && wants(order, &each->receive))
                message(context, each);
        FOR_EACH (each, &step->waits)
            if (wait && wants(order, &each->waiter))
                wait(context, each);
    }
    *order->unmatched = replay_unmatched(replay);
    replay_end(replay);
}

uint64_t export_length_ns(const struct export_order *order, const piece_list *pieces)
{
    int64_t length = (int64_t)fmin(ceil(order->study->wall_s * 1e9), 0x1p62);
    FOR_EACH (piece, pieces)
        length = piece->end_ns > length ? piece->end_ns : length;
    return (uint64_t)length;
}

uint32_t export_call_number(const struct study *study, size_t site, const char *const *names,
                            size_t count)
{
    const struct site *sites = study->sites.items;
    for (uint32_t number = 0; number < count && site_is_mpi(&sites[site]); number++)
        if (names[number] && !strcmp(names[number], sites[site].call + strlen("MPI_")))
            return number;
    uint32_t first = 0;
    while (strcmp(sites[first].call, sites[site].call) != 0)
        first++;
    return FIRST_OWN_NUMBER + first;
}

FILE *export_create(const char *path, struct error *error)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        error_set(error, "cannot write %s: %m", path);
    return file;
}

bool export_close(FILE *file, const char *path, struct error *error)
{
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || error_set(error, "cannot write %s: %m", path);
}
