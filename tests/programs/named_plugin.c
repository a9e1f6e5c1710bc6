/* Two plugins, chosen by -DSECOND, whose calls lie at the same offset but on different lines. */
#include <mpi.h>

int first(void);
int other(void);

#ifndef SECOND
int first(void)
{
    return MPI_Barrier(MPI_COMM_WORLD) + 1; /* @first */
}
#else
int other(void)
{
    return MPI_Barrier(MPI_COMM_WORLD) + 1; /* @other */
}
#endif
