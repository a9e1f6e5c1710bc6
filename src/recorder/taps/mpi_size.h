/*
 * How much a call moves, where that is more than a count times a datatype.
 *
 * What a rank sends is what its send buffer contributes, each byte once; MPI_IN_PLACE gives the
 * same as the call without it. A rule reads only the arguments that the standard says are
 * significant at this rank, since the others may hold anything. The nonblocking and persistent
 * forms of a collective share its rule.
 */
#pragma once

#include "mpi_handles.h"

/* A call that has succeeded. */
struct invocation {
    const word *arguments; /* from index 1 */
    bool large;            /* counts are 64 bits wide */
    struct communicator *communicator;
    struct mpi_handles *handles;
};

typedef struct transfer size_rule(const struct invocation *call);

size_rule size_of_broadcast, size_of_gather, size_of_gatherv, size_of_scatter, size_of_scatterv,
    size_of_allgather, size_of_allgatherv, size_of_alltoall, size_of_alltoallv, size_of_alltoallw,
    size_of_reduce, size_of_reduce_scatter, size_of_reduce_scatter_block, size_of_neighbor_alltoall,
    size_of_neighbor_alltoallv, size_of_neighbor_alltoallw, size_of_get_accumulate,
    size_of_fetch_and_op, size_of_compare_and_swap, size_of_partitions_sent,
    size_of_partitions_received, size_of_request, size_of_requests;

/* A datatype may be null when there is nothing of it. */
static inline uint64_t mpi_bytes(struct mpi_handles *handles, int64_t count, word type)
{
    return count > 0 ? (uint64_t)count * mpi_type_size(handles, type) : 0;
}

static inline int64_t mpi_count(word argument, bool large)
{
    return large ? (int64_t)argument : (int)argument;
}
