/*
 * planted_calls ROUNDS [FILE]: calls whose numbers and sizes are known. Each round, rank r sends
 * itself r + 1 integers. Then it passes one to the next rank, and rank 0 writes 5 bytes to FILE.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_RANKS = 16,
    RING_TAG = 7
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size, sent[MOST_RANKS] = {0}, received[MOST_RANKS];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (long round = strtol(argv[1], NULL, 10); round; round--) {
        MPI_Request request;
        MPI_Irecv(received, MOST_RANKS, MPI_INT, rank, 0, MPI_COMM_WORLD, &request);
        MPI_Send(sent, rank + 1, MPI_INT, rank, 0, MPI_COMM_WORLD); /* @send */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Sendrecv(sent, 1, MPI_INT, (rank + 1) % size, RING_TAG, received, 1, MPI_INT,
                 (rank + size - 1) % size, RING_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 2 && rank == 0) {
        int file = open(argv[2], O_WRONLY | O_CREAT, 0666);
        if (write(file, "hello", 5) != 5 || close(file) != 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return MPI_Finalize();
}
