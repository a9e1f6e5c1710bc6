/* A loop of polls for a message that never comes. */
#include "loop.h"

#include <mpi.h>

static void poll_in_vain(void)
{
    int found = 0;
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    time_loop(poll_in_vain, NULL, 1);
    return MPI_Finalize();
}
