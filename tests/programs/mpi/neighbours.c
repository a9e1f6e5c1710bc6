/* Every neighbourhood collective over each kind of topology, on 3 ranks. */
#include "collective.h"

/* `targets` is how many neighbours this rank sends to; entries beyond those are never to be read.
 */
static void exchange(MPI_Comm topology, int targets)
{
    static const count THREES[] = {3, 3};
    static const count SIXES[] = {6, 6};
    static const displacement PLACES[] = {0, 20};
    static const MPI_Aint OFFSETS[] = {0, 160};
    const count counts[] = {targets > 0 ? 3 : NO_COUNT, targets > 1 ? 3 : NO_COUNT, NO_COUNT};
    const MPI_Datatype shorts[] = {MPI_SHORT, MPI_SHORT, NO_TYPE};
    COLLECTIVE(40, Neighbor_allgather, Ineighbor_allgather, out, 5, pair, in, 10, MPI_INT,
               topology);
    COLLECTIVE(24, Neighbor_allgatherv, Ineighbor_allgatherv, out, 3, pair, in, SIXES, PLACES,
               MPI_INT, topology);
    COLLECTIVE(56 * targets, Neighbor_alltoall, Ineighbor_alltoall, out, 7, pair, in, 14, MPI_INT,
               topology);
    COLLECTIVE(24 * targets, Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, PLACES, pair, in,
               SIXES, PLACES, MPI_INT, topology);
    COLLECTIVE(6 * targets, Neighbor_alltoallw, Ineighbor_alltoallw, out, counts, OFFSETS, shorts,
               in, THREES, OFFSETS, shorts, topology);
    CALL(0, Comm_free, &topology);
}

int main(void)
{
    static const int ONES[] = {1, 1};
    MPI_Comm topology;
    begin();

    CALL(0, Cart_create, WORLD, 1, &ranks, ONES, 0, &topology);
    exchange(topology, 2);

    /* A line: 0 - 1 - 2. */
    static const int ENDS[] = {1, 3, 4};
    static const int EDGES[] = {1, 0, 2, 1};
    CALL(0, Graph_create, WORLD, 3, ENDS, EDGES, 0, &topology);
    exchange(topology, rank == 1 ? 2 : 1);

    /* 0 sends to 1 and 2, 1 to 2, and 2 to 0: ranks 0 and 2 send and receive unequal numbers. */
    static const int SOURCES[][2] = {{2}, {0}, {0, 1}};
    static const int TARGETS[][2] = {{1, 2}, {2}, {0}};
    const int targets = rank == 0 ? 2 : 1;
    CALL(0, Dist_graph_create_adjacent, WORLD, rank == 2 ? 2 : 1, SOURCES[rank], ONES, targets,
         TARGETS[rank], ONES, MPI_INFO_NULL, 0, &topology);
    exchange(topology, targets);
    return end();
}
