#include "exchange/collective.h"

#include "base/array.h"

#include <string.h>

#define ROW(name, role)                                           \
    {                                                             \
#name, OTF2_COLLECTIVE_OP_##name, OTF2_REGION_ROLE_##role \
    }
static const struct collective COLLECTIVES[] = {
    ROW(BARRIER, BARRIER),
    ROW(BCAST, COLL_ONE2ALL),
    ROW(SCATTER, COLL_ONE2ALL),
    ROW(SCATTERV, COLL_ONE2ALL),
    ROW(GATHER, COLL_ALL2ONE),
    ROW(GATHERV, COLL_ALL2ONE),
    ROW(REDUCE, COLL_ALL2ONE),
    ROW(ALLGATHER, COLL_ALL2ALL),
    ROW(ALLGATHERV, COLL_ALL2ALL),
    ROW(ALLTOALL, COLL_ALL2ALL),
    ROW(ALLTOALLV, COLL_ALL2ALL),
    ROW(ALLTOALLW, COLL_ALL2ALL),
    ROW(ALLREDUCE, COLL_ALL2ALL),
    ROW(REDUCE_SCATTER, COLL_ALL2ALL),
    ROW(REDUCE_SCATTER_BLOCK, COLL_ALL2ALL),
    ROW(SCAN, COLL_OTHER),
    ROW(EXSCAN, COLL_OTHER),
};
#undef ROW

static const char *after(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

const struct collective *collective_of_call(const char *call)
{
    if (after(call, "MPI_") == call)
        return NULL;
    const char *name = after(after(after(call, "MPI_"), "I"), "Neighbor_");
    for (size_t i = 0; i < COUNT_OF(COLLECTIVES); i++) {
        const char *rest = after(name, COLLECTIVES[i].name);
        if (rest != name && !*after(rest, "_c"))
            return &COLLECTIVES[i];
    }
    return NULL;
}

const struct collective *collective_of_operation(OTF2_CollectiveOp operation)
{
    for (size_t i = 0; i < COUNT_OF(COLLECTIVES); i++)
        if (COLLECTIVES[i].operation == operation)
            return &COLLECTIVES[i];
    return NULL;
}
