#include "one_rank.h"

#include <stdio.h>

void (*within_barrier)(void);

int MPI_Init(__attribute__((unused)) int *argc, __attribute__((unused)) char ***argv)
{
    return 0;
}

int MPI_Barrier(__attribute__((unused)) int communicator)
{
    void (*callback)(void) = within_barrier;
    within_barrier = NULL;
    if (callback)
        callback();
    return 0;
}

int MPI_Finalize(void)
{
    return 0;
}

/* What the recorder asks. */

int PMPI_Get_library_version(char *version, int *length)
{
    *length = sprintf(version, "MPICH stand-in");
    return 0;
}

int PMPI_Comm_rank(__attribute__((unused)) int communicator, int *rank)
{
    *rank = 0;
    return 0;
}

int PMPI_Comm_size(__attribute__((unused)) int communicator, int *size)
{
    *size = 1;
    return 0;
}
