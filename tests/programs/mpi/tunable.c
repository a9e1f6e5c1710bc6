/*
 * tunable WORK BYTES: 40 steps, in each of which rank 1 computes, writes to the file "state" and
 * sends a message. SHIFT moves every line and address, as an edit would.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef SHIFT
#line 500
#define PADDING __asm__ volatile("nop; nop; nop; nop; nop")
#else
#define PADDING
#endif

int main(int argc, char **argv)
{
    static char buffer[64 << 20];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long work = rank == 1 ? strtol(argv[1], NULL, 10) : 1;
    int bytes = (int)strtol(argv[2], NULL, 10);
    int file = rank == 1 ? open("state", O_WRONLY | O_CREAT, 0666) : -1;
    PADDING;
    for (int step = 0; step < 40; step++) {
        MPI_Barrier(MPI_COMM_WORLD);
        for (volatile long i = 0; i < work * 1000000; i = i + 1)
            continue;
        MPI_Barrier(MPI_COMM_WORLD);                          /* @computed */
        if (rank == 1 && write(file, buffer, 65536) != 65536) /* @write */
            MPI_Abort(MPI_COMM_WORLD, 1);
        MPI_Bcast(buffer, bytes, MPI_BYTE, 1, MPI_COMM_WORLD); /* @send */
    }
    return MPI_Finalize();
}
