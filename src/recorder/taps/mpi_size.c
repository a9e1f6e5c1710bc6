#include "mpi_size.h"

static struct transfer sending(uint64_t bytes)
{
    return (struct transfer){bytes, bytes};
}

static struct transfer receiving(uint64_t bytes)
{
    return (struct transfer){bytes, 0};
}

/* The arguments at `count` and `type`, multiplied. */
static uint64_t product(const struct invocation *call, int count, int type)
{
    return mpi_bytes(call->handles, mpi_count(call->arguments[count], call->large),
                     call->arguments[type]);
}

static int64_t count_at(const struct invocation *call, int counts, int index)
{
    word array = call->arguments[counts];
    return call->large ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}

static uint64_t sum(const struct invocation *call, int counts, int length, int type)
{
    int64_t total = 0;
    for (int i = 0; i < length; i++)
        total += count_at(call, counts, i);
    return mpi_bytes(call->handles, total, call->arguments[type]);
}

static uint64_t sum_of_products(const struct invocation *call, int counts, int length, int types)
{
    uint64_t total = 0;
    for (int i = 0; i < length; i++) {
        int64_t count = count_at(call, counts, i);
        if (count > 0)
            total +=
                mpi_bytes(call->handles, count, mpi_handle_at(call->arguments[types], (size_t)i));
    }
    return total;
}

static uint64_t own_part(const struct invocation *call, int counts, int type)
{
    return mpi_bytes(call->handles, count_at(call, counts, call->communicator->rank),
                     call->arguments[type]);
}

static bool in_place(const struct invocation *call)
{
    return call->arguments[1] == mpi_abi.in_place;
}

static bool is_root(const struct invocation *call, int root)
{
    const struct communicator *communicator = call->communicator;
    return (int)call->arguments[root] ==
           (communicator->is_inter ? mpi_abi.root : communicator->rank);
}

/* On an intercommunicator the root's whole group names no rank, and contributes nothing. */
static bool contributes(const struct invocation *call, int root)
{
    return (int)call->arguments[root] >= 0;
}

struct transfer size_of_broadcast(const struct invocation *call)
{
    if (is_root(call, 4))
        return sending(product(call, 2, 3));
    return receiving(contributes(call, 4) ? product(call, 2, 3) : 0);
}

struct transfer size_of_allgather(const struct invocation *call)
{
    return sending(in_place(call) ? product(call, 5, 6) : product(call, 2, 3));
}

struct transfer size_of_allgatherv(const struct invocation *call)
{
    return sending(in_place(call) ? own_part(call, 5, 7) : product(call, 2, 3));
}

struct transfer size_of_gather(const struct invocation *call)
{
    return contributes(call, 7) ? size_of_allgather(call) : sending(0);
}

struct transfer size_of_gatherv(const struct invocation *call)
{
    return contributes(call, 8) ? size_of_allgatherv(call) : sending(0);
}

struct transfer size_of_scatter(const struct invocation *call)
{
    if (is_root(call, 7))
        return sending(product(call, 2, 3) * (uint64_t)call->communicator->partners);
    return receiving(contributes(call, 7) ? product(call, 5, 6) : 0);
}

struct transfer size_of_scatterv(const struct invocation *call)
{
    if (is_root(call, 8))
        return sending(sum(call, 2, call->communicator->partners, 4));
    return receiving(contributes(call, 8) ? product(call, 6, 7) : 0);
}

struct transfer size_of_alltoall(const struct invocation *call)
{
    return sending(size_of_allgather(call).sent * (uint64_t)call->communicator->partners);
}

struct transfer size_of_alltoallv(const struct invocation *call)
{
    int partners = call->communicator->partners;
    return sending(in_place(call) ? sum(call, 6, partners, 8) : sum(call, 2, partners, 4));
}

struct transfer size_of_alltoallw(const struct invocation *call)
{
    int partners = call->communicator->partners;
    return sending(in_place(call) ? sum_of_products(call, 6, partners, 8)
                                  : sum_of_products(call, 2, partners, 4));
}

struct transfer size_of_reduce(const struct invocation *call)
{
    return sending(contributes(call, 6) ? product(call, 3, 4) : 0);
}

struct transfer size_of_reduce_scatter(const struct invocation *call)
{
    return sending(sum(call, 3, call->communicator->size, 4));
}

struct transfer size_of_reduce_scatter_block(const struct invocation *call)
{
    return sending(product(call, 3, 4) * (uint64_t)call->communicator->size);
}

static int neighbours(const struct invocation *call)
{
    struct communicator *communicator = call->communicator;
    if (communicator->neighbours < 0)
        communicator->neighbours =
            mpi_library_neighbours(call->handles->communicator.handle, communicator->rank);
    return communicator->neighbours;
}

struct transfer size_of_neighbor_alltoall(const struct invocation *call)
{
    uint64_t count = (uint64_t)neighbours(call);
    return sending(count ? product(call, 2, 3) * count : 0);
}

struct transfer size_of_neighbor_alltoallv(const struct invocation *call)
{
    return sending(sum(call, 2, neighbours(call), 4));
}

struct transfer size_of_neighbor_alltoallw(const struct invocation *call)
{
    return sending(sum_of_products(call, 2, neighbours(call), 4));
}

static bool only_fetches(const struct invocation *call, int operation)
{
    return (call->arguments[operation] & mpi_abi.handle_mask) == mpi_abi.no_op;
}

struct transfer size_of_get_accumulate(const struct invocation *call)
{
    return only_fetches(call, 11) ? receiving(product(call, 5, 6)) : sending(product(call, 2, 3));
}

struct transfer size_of_fetch_and_op(const struct invocation *call)
{
    uint64_t bytes = mpi_bytes(call->handles, 1, call->arguments[3]);
    return only_fetches(call, 6) ? receiving(bytes) : sending(bytes);
}

struct transfer size_of_compare_and_swap(const struct invocation *call)
{
    return sending(mpi_bytes(call->handles, 1, call->arguments[4]));
}

struct transfer size_of_partitions_sent(const struct invocation *call)
{
    const word *arguments = call->arguments;
    return sending(
        mpi_bytes(call->handles, (int)arguments[2] * (int64_t)arguments[3], arguments[4]));
}

struct transfer size_of_partitions_received(const struct invocation *call)
{
    return receiving(size_of_partitions_sent(call).size);
}

struct transfer size_of_request(const struct invocation *call)
{
    return mpi_request(mpi_handle_at(call->arguments[1], 0));
}

struct transfer size_of_requests(const struct invocation *call)
{
    struct transfer total = {0};
    for (int i = 0; i < (int)call->arguments[1]; i++) {
        struct transfer one = mpi_request(mpi_handle_at(call->arguments[2], (size_t)i));
        total.size += one.size;
        total.sent += one.sent;
    }
    return total;
}
