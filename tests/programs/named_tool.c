/* A profiling tool whose wrapper reaches MPI through a helper. */
#include <mpi.h>

static volatile int calls;

static __attribute__((noinline)) int counted_barrier(MPI_Comm communicator)
{
    int result = PMPI_Barrier(communicator);
    calls++;
    return result;
}

int MPI_Barrier(MPI_Comm communicator)
{
    int result = counted_barrier(communicator);
    calls++;
    return result;
}
