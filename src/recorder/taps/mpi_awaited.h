/*
 * Notes whom a call is about to wait for, so that the helper can say so if it never returns.
 *
 * The library has not yet accepted the arguments, so it is asked nothing about them: a communicator
 * that this thread has not used before is unknown.
 */
#pragma once

#include "mpi_call.h"

static inline struct begun_transfer *mpi_begun(struct mpi_handles *handles, word request)
{
    return &handles->begun[map_key(0, request) % COUNT_OF(handles->begun)];
}

static inline uint64_t mpi_awaited(const struct mpi_call *row,
                                   const struct communicator *communicator, int peer)
{
    if (!communicator || communicator->is_inter)
        return 0;
    enum wait_reason reason = !row->peer                       ? WAIT_COLLECTIVE
                              : !row->sends                    ? WAIT_RECEIVE
                              : row->call.kind == CALL_RECEIVE ? WAIT_EXCHANGE
                                                               : WAIT_SEND;
    return workload_key(
        (struct workload){reason, peer < 0 ? 0 : (uint64_t)peer + 1, communicator->id});
}

/* After a call that began a transfer. Its last argument is the request. */
static inline void mpi_note_request(struct mpi_handles *handles, const struct mpi_call *row,
                                    const word *arguments, const struct communicator *communicator)
{
    word request = mpi_handle_at(arguments[row->arguments], 0);
    bool plain = row->peer && row->count && row->peer + 2 == row->communicator;
    int peer = plain ? (int)arguments[row->peer] : -1;
    *mpi_begun(handles, request) =
        (struct begun_transfer){request, mpi_awaited(row, communicator, peer)};
}

/* Inlined, so that all but one branch is decided from the row at compile time. */
__attribute__((always_inline)) static inline void
mpi_note_awaited(struct lane *lane, const struct mpi_call *row, const word *arguments)
{
    enum call_kind kind = row->call.kind;
    if (kind == CALL_START || kind == CALL_POLL)
        return;
    struct mpi_handles *handles = lane->mpi;
    uint64_t awaited = 0;
    if (handles && row->effect == EFFECT_COMPLETES && arguments[1]) {
        word request = mpi_handle_at(arguments[1], 0);
        struct begun_transfer *begun = mpi_begun(handles, request);
        awaited = begun->request == request ? begun->awaited : 0;
        begun->request = 0;
    } else if (handles && row->effect == EFFECT_FINALIZES && !row->arguments) {
        awaited = mpi_awaited(row, mpi_communicator_if_known(handles, mpi_abi.world), -1);
    } else if (handles && row->communicator && kind != CALL_WAIT) {
        /* In each call with a peer, a source or else the destination comes just before the tag. */
        int peer = row->peer ? (int)arguments[row->communicator - 2] : -1;
        awaited = mpi_awaited(row, mpi_communicator_if_known(handles, arguments[row->communicator]),
                              peer);
    }
    POST(lane->awaited, awaited);
}
