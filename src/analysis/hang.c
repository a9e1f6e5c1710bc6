/*
 * Whom the stuck ranks of an unfinished job wait for.
 *
 * A rank in a call with a peer waits for that peer, and one in a collective for the members that
 * are not in it. Where that is unknown, it may wait for any rank that is not stuck itself. A cycle
 * of waits that are certain is a deadlock.
 */
#include "analysis/workings.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

struct communicator {
    number_list members;
    bool ambiguous; /* two with one id */
};

struct hang {
    struct study *study;
    struct unfinished **places; /* by rank; null for one that has ended */
    bool *awaited;              /* by rank */
    size_t *successors;         /* by rank: a stuck rank that it waits for, plus one */

    struct index communicator_keys, seat_keys, meeting_keys;
    ARRAY(struct communicator) communicators;
    number_list seats;    /* ranks, by communicator and number in it */
    number_list meetings; /* a successor, for each collective that ranks are stuck in */
};

static uint64_t key_of(uint64_t a, uint64_t b, uint64_t c)
{
    return hash_bytes((uint64_t[]){a, b}, 2 * sizeof a, c);
}

static void add_seat(struct hang *hang, size_t rank, const struct fragment_row *row)
{
    uint64_t world = hang->study->ranks.items[rank].world;
    size_t number = index_add(&hang->communicator_keys, key_of(world, row->communicator, 0));
    if (number >= hang->communicators.count)
        *ARRAY_ADD(&hang->communicators) = (struct communicator){0};
    struct communicator *communicator = &hang->communicators.items[number];
    size_t seat = index_add(&hang->seat_keys, key_of(world, row->communicator, row->own_rank));
    if (seat >= hang->seats.count) {
        *ARRAY_ADD(&hang->seats) = rank;
        *ARRAY_ADD(&communicator->members) = rank;
    }
    communicator->ambiguous |= hang->seats.items[seat] != rank;
}

static void read_seats(struct hang *hang)
{
    const struct workings *workings = hang->study->workings;
    FOR_EACH (member, &workings->members) {
        struct stream stream;
        recording_read_digest(workings->recording, member->writer, &stream);
        FOR_EACH (row, &stream.tables.fragment)
            if (row->own_rank)
                add_seat(hang, member->rank, row);
        stream_free(&stream);
    }
}

static const struct site *site_of(const struct hang *hang, const struct unfinished *place)
{
    return &hang->study->sites.items[place->site];
}

static bool is_stuck(const struct hang *hang, size_t rank)
{
    return hang->places[rank] && hang->places[rank]->stuck;
}

/* One not seen since `waiter` began to wait may have been answered, and then stopped. */
static bool is_stuck_with(const struct hang *hang, size_t rank, const struct unfinished *waiter)
{
    return is_stuck(hang, rank) && hang->places[rank]->seen_s >= waiter->since_s;
}

/* Of several stuck ranks, one that waits for a known peer can close a cycle. */
static void wait_for(struct hang *hang, const struct unfinished *waiter, size_t rank,
                     size_t *successor)
{
    if (!is_stuck_with(hang, rank, waiter))
        hang->awaited[rank] = true;
    else if (!*successor || hang->places[rank]->peer)
        *successor = rank + 1;
}

/* From other collectives a member may have left while this rank still waits for a third. */
static bool needs_all(const char *call)
{
    return strstr(call, "MPI_All") || !strcmp(call, "MPI_Barrier") || !strcmp(call, "MPI_Finalize");
}

/* One that was last heard of long ago may be stopped, wherever it was then. */
static bool has_arrived(const struct hang *hang, size_t rank, const struct unfinished *waiter)
{
    const struct unfinished *place = hang->places[rank];
    return place && place->inside && place->communicator == waiter->communicator &&
           place->reason == WAIT_COLLECTIVE &&
           (site_of(hang, place)->call == site_of(hang, waiter)->call ||
            site_of(hang, place)->kind == CALL_WAIT || site_of(hang, waiter)->kind == CALL_WAIT) &&
           (is_stuck_with(hang, rank, waiter) ||
            place->seen_s > waiter->seen_s - (double)STUCK_US * 0.5e-6);
}

static size_t meet(struct hang *hang, const struct unfinished *waiter, size_t communicator)
{
    uint64_t key = key_of(communicator, (uintptr_t)site_of(hang, waiter)->call, 0);
    size_t number = index_add(&hang->meeting_keys, key);
    if (number >= hang->meetings.count) {
        size_t successor = 0;
        FOR_EACH (member, &hang->communicators.items[communicator].members)
            if (!has_arrived(hang, *member, waiter))
                wait_for(hang, waiter, *member, &successor);
        *ARRAY_ADD(&hang->meetings) = needs_all(site_of(hang, waiter)->call) ? successor : 0;
    }
    return hang->meetings.items[number];
}

/* A send and its receive may be one long transfer. */
static bool may_be_transferring(const struct unfinished *a, const struct unfinished *b)
{
    return a->waits_for && b->waits_for == a->rank + 1 && b->communicator == a->communicator &&
           a->reason != b->reason;
}

/* Returns false if it is unknown whom the rank waits for. */
static bool follow(struct hang *hang, struct unfinished *waiter)
{
    uint64_t world = hang->study->ranks.items[waiter->rank].world;
    size_t number, seat;
    if (!index_find(&hang->communicator_keys, key_of(world, waiter->communicator, 0), &number) ||
        number >= hang->communicators.count || hang->communicators.items[number].ambiguous)
        return false;
    if (waiter->reason == WAIT_COLLECTIVE) {
        hang->successors[waiter->rank] = meet(hang, waiter, number);
        return true;
    }
    if (!waiter->peer ||
        !index_find(&hang->seat_keys, key_of(world, waiter->communicator, waiter->peer), &seat))
        return false;
    if (waiter->reason == WAIT_EXCHANGE)
        return false; /* for its source or for its destination */
    waiter->waits_for = hang->seats.items[seat] + 1;
    wait_for(hang, waiter, hang->seats.items[seat], &hang->successors[waiter->rank]);
    return true;
}

static void find_cycle(struct hang *hang)
{
    struct study *study = hang->study;
    FOR_EACH (place, &study->unfinished) {
        size_t *successor = &hang->successors[place->rank];
        if (*successor && *successor != place->rank + 1 &&
            may_be_transferring(place, hang->places[*successor - 1]))
            *successor = 0;
    }
    size_t *walks = memory_zeroed(study->ranks.count, sizeof *walks);
    for (size_t start = 1; start <= study->ranks.count && !study->deadlock.count; start++) {
        size_t at = start;
        for (; at && !walks[at - 1]; at = hang->successors[at - 1])
            walks[at - 1] = start;
        for (; at && walks[at - 1] == start; at = hang->successors[at - 1]) {
            walks[at - 1] = SIZE_MAX;
            *ARRAY_ADD(&study->deadlock) = at - 1;
        }
    }
    free(walks);
}

static void free_hang(struct hang *hang)
{
    FOR_EACH (communicator, &hang->communicators)
        free(communicator->members.items);
    index_free(&hang->communicator_keys);
    index_free(&hang->seat_keys);
    index_free(&hang->meeting_keys);
    void *owned[] = {hang->places,      hang->awaited,        hang->successors,
                     hang->seats.items, hang->meetings.items, hang->communicators.items};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

void hang_trace(struct study *study)
{
    FOR_EACH (place, &study->unfinished)
        study->stuck += place->stuck;
    if (!study->stuck)
        return;
    size_t ranks = study->ranks.count;
    struct hang hang = {study, memory_zeroed(ranks, sizeof *hang.places),
                        memory_zeroed(ranks, sizeof *hang.awaited),
                        memory_zeroed(ranks, sizeof *hang.successors)};
    FOR_EACH (place, &study->unfinished)
        hang.places[place->rank] = place;
    read_seats(&hang);

    bool *unknown = memory_zeroed(study->worlds, sizeof *unknown);
    FOR_EACH (place, &study->unfinished)
        if (place->stuck && !follow(&hang, place))
            unknown[study->ranks.items[place->rank].world] = true;
    for (size_t rank = 0; rank < ranks; rank++)
        if (hang.awaited[rank] ||
            (unknown[study->ranks.items[rank].world] && !is_stuck(&hang, rank)))
            *ARRAY_ADD(&study->awaited) = rank;
    find_cycle(&hang);
    free(unknown);
    free_hang(&hang);
}
