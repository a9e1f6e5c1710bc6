/* Collectives between ranks 0 and 1 on one side, where rank 1 is the root, and rank 2 on the other.
 */
#include "collective.h"

#define AT_ROOT(value, otherwise) (rank == 1 ? (value) : (otherwise))
#define ALONE(value, otherwise) (rank == 2 ? (value) : (otherwise))
#define ROOT_TYPE AT_ROOT(MPI_INT, NO_TYPE)
#define LEAF_TYPE ALONE(MPI_INT, NO_TYPE)

static const displacement PLACES[] = {0, 40};

static void rooted(MPI_Comm both)
{
    static const count FIVE[] = {5};
    const int root = ALONE(1, AT_ROOT(MPI_ROOT, MPI_PROC_NULL));
    const count *counts = AT_ROOT(FIVE, NO_ADDRESS);
    const displacement *places = AT_ROOT(PLACES, NO_ADDRESS);
    const count root_count = AT_ROOT(5, NO_COUNT);
    const count leaf_count = ALONE(5, NO_COUNT);
    COLLECTIVE(AT_ROOT(28, 0), Bcast, Ibcast, in, 7, MPI_INT, root, both);
    COLLECTIVE(ALONE(44, 0), Reduce, Ireduce, out, in, 11, MPI_INT, MPI_SUM, root, both);
    COLLECTIVE(ALONE(20, 0), Gather, Igather, out, leaf_count, LEAF_TYPE, in, root_count, ROOT_TYPE,
               root, both);
    COLLECTIVE(ALONE(20, 0), Gatherv, Igatherv, out, leaf_count, LEAF_TYPE, in, counts, places,
               ROOT_TYPE, root, both);
    COLLECTIVE(AT_ROOT(20, 0), Scatter, Iscatter, out, root_count, ROOT_TYPE, in, leaf_count,
               LEAF_TYPE, root, both);
    COLLECTIVE(AT_ROOT(20, 0), Scatterv, Iscatterv, out, counts, places, ROOT_TYPE, in, leaf_count,
               LEAF_TYPE, root, both);
}

/* An all-to-all has a part for each remote rank; a reduce-scatter, for each local one. */
static void unrooted(MPI_Comm both)
{
    const count parts[] = {AT_ROOT(4, 3), ALONE(4, NO_COUNT)};
    const count shares[] = {ALONE(6, 2), ALONE(NO_COUNT, 4)};
    const MPI_Datatype types[] = {MPI_INT, ALONE(MPI_INT, NO_TYPE)};
    COLLECTIVE(52, Allreduce, Iallreduce, out, in, 13, MPI_INT, MPI_SUM, both);
    COLLECTIVE(12, Allgather, Iallgather, out, 3, MPI_INT, in, 3, MPI_INT, both);
    COLLECTIVE(ALONE(40, 20), Alltoall, Ialltoall, out, 5, MPI_INT, in, 5, MPI_INT, both);
    COLLECTIVE(ALONE(28, AT_ROOT(16, 12)), Alltoallv, Ialltoallv, out, parts, PLACES, MPI_INT, in,
               parts, PLACES, MPI_INT, both);
    COLLECTIVE(ALONE(28, AT_ROOT(16, 12)), Alltoallw, Ialltoallw, out, parts, PLACES, types, in,
               parts, PLACES, types, both);
    COLLECTIVE(24, Reduce_scatter, Ireduce_scatter, out, in, shares, MPI_INT, MPI_SUM, both);
    COLLECTIVE(24, Reduce_scatter_block, Ireduce_scatter_block, out, in, ALONE(6, 3), MPI_INT,
               MPI_SUM, both);
}

int main(void)
{
    MPI_Comm side;
    MPI_Comm both;
    MPI_Comm merged;
    begin();
    CALL(0, Comm_split, WORLD, rank == 2, 0, &side);
    CALL(0, Intercomm_create, side, 0, WORLD, ALONE(0, 2), 9, &both);
    rooted(both);
    unrooted(both);
    CALL(0, Intercomm_merge, both, rank == 2, &merged);
    CALL(0, Comm_free, &merged);
    CALL(0, Comm_free, &both);
    CALL(0, Comm_free, &side);
    return end();
}
