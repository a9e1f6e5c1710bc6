/* Rank 1 has extra work, while the others spin in MPI_Allreduce. */
#include "work.h"

#include <mpi.h>

APART static void refine_mesh(void)
{
    WORK(0.05);
}

int main(int argc, char **argv)
{
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 6; step++) {
        if (rank == 1)
            refine_mesh();
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
