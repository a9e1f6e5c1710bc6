#include "analysis/traffic.h"

#include "analysis/workings.h"
#include "base/memory.h"

#include <stdlib.h>

/* A peer is a rank of the sender's own world, and the list may lack some. */
static const struct rank *peer_of(const struct study *study, const struct member *member,
                                  uint64_t number)
{
    uint64_t world = study->ranks.items[member->rank].world;
    for (size_t first = 0, end = study->ranks.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        const struct rank *rank = &study->ranks.items[middle];
        int order = rank->world != world ? ORDER(rank->world, world) : ORDER(rank->number, number);
        if (!order)
            return rank;
        if (order < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return NULL;
}

static bool is_mpi_call(const struct study *study, const struct member_fragment *fragment)
{
    const struct group *group =
        &study->workings->tracks.items[fragment->track].groups.items[fragment->group];
    return !group->computation && call_is_mpi(group->kind);
}

static void add(struct flow *flow, const struct total_row *total)
{
    flow->messages += total->count;
    flow->bytes += total->bytes;
}

/* Receives have a peer too, and no bytes. */
static void add_member(struct traffic *traffic, const struct study *study,
                       const struct member *member)
{
    struct stream stream;
    recording_read_digest(study->workings->recording, member->writer, &stream);
    const struct rank **peers = memory_zeroed(member->fragments.count, sizeof *peers);
    size_t number;
    FOR_EACH (row, &stream.tables.fragment)
        if (row->peer && index_find(&member->fragment_ids, row->id, &number))
            peers[number] = peer_of(study, member, row->peer - 1);

    struct flow *row = &traffic->flows[member->rank / traffic->block * traffic->side];
    FOR_EACH (total, &stream.tables.total) {
        if (!total->bytes || !index_find(&member->fragment_ids, total->fragment, &number) ||
            !is_mpi_call(study, &member->fragments.items[number]))
            continue;
        if (peers[number]) {
            add(&row[(size_t)(peers[number] - study->ranks.items) / traffic->block], total);
            add(&traffic->total, total);
        } else {
            traffic->unaddressed_bytes += total->bytes;
        }
    }
    free(peers);
    stream_free(&stream);
}

struct traffic traffic_read(const struct study *study, size_t longest_side)
{
    size_t block = greater(1, (study->ranks.count + longest_side - 1) / longest_side);
    struct traffic traffic = {block, (study->ranks.count + block - 1) / block};
    traffic.flows = memory_zeroed(traffic.side * traffic.side, sizeof *traffic.flows);
    FOR_EACH (member, &study->workings->members)
        add_member(&traffic, study, member);
    return traffic;
}
