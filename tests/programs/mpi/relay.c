/*
 * relay ROUNDS PAUSE_US: rank 1 keeps three messages on their way to rank 0, whose sizes count up
 * in cycles of 100.
 */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    AHEAD = 3,
    CYCLE = 100
};

int main(int argc, char **argv)
{
    static char space[CYCLE];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long rounds = strtol(argv[1], NULL, 10), pause_us = strtol(argv[2], NULL, 10);
    for (long round = 0; round < rounds + AHEAD; round++) {
        if (rank == 1 && round < rounds)
            MPI_Send(space, (int)(round % CYCLE), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        if (rank == 0 && round >= AHEAD)
            MPI_Recv(space, CYCLE, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (pause_us) {
            MPI_Barrier(MPI_COMM_WORLD);
            usleep((unsigned)pause_us);
        }
    }
    return MPI_Finalize();
}
