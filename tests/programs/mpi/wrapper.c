/* Calls MPI through a wrapper of its own, from two lines of one function. */
#include <mpi.h>
#include <stdlib.h>

static __attribute__((noinline)) void meet(void)
{
    if (MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS) /* @barrier */
        abort();
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (volatile int round = 0; round < 30; round++) {
        meet();
        if (round % 3 == 0)
            meet();
    }
    MPI_Finalize();
    return 0;
}
