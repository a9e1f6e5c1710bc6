/*
 * Two ranks meet 100 times. Then rank 0 waits for a message that never comes, while rank 1 sleeps
 * outside MPI and, once the file "go" exists, ends the job as its argument says.
 */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 100; round++)
        MPI_Barrier(MPI_COMM_WORLD); /* @barrier */
    if (!strcmp(argv[1], "return"))
        return 0;
    if (rank == 0)
        MPI_Recv(&rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* @receive */
    while (access("go", F_OK) != 0)
        usleep(10000);
    if (!strcmp(argv[1], "abort"))
        MPI_Abort(MPI_COMM_WORLD, 7); /* @abort */
    raise(strcmp(argv[1], "crash") ? SIGKILL : SIGSEGV);
    return 1;
}
