/* Makes as many cheap MPI calls as its argument says, for a trace of that size. */
#include <mpi.h>
#include <stdlib.h>

enum {
    CALLS_A_ROUND = 3,
    SIZES = 16,
    ROUNDS_A_MEETING = 1 << 20
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size, sent[SIZES] = {0}, received[SIZES];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) / CALLS_A_ROUND / size : 0;
    for (long round = 0; round < rounds; round++) {
        MPI_Request request;
        MPI_Irecv(received, SIZES, MPI_INT, rank, 0, MPI_COMM_WORLD, &request);
        MPI_Send(sent, (int)(round % SIZES) + 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (round % ROUNDS_A_MEETING == 0)
            MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
