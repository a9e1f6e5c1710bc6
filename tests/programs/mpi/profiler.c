/* A profiling tool like mpiP, to preload: counts calls, and sums them over ranks in MPI_Finalize.
 */
#include <mpi.h>
#include <stdio.h>

static int calls[3];

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    int size = 0;
    PMPI_Type_size(datatype, &size);
    calls[0]++;
    calls[1] += count * size;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

/* The program never makes this call, so it shows whether another tool's calls arrive here. */
int MPI_Type_size(MPI_Datatype type, int *size)
{
    calls[2]++;
    return PMPI_Type_size(type, size);
}

int MPI_Finalize(void)
{
    int rank = 0;
    int sums[3];
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Reduce(calls, sums, 3, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d sends of %d bytes, %d queries\n", sums[0], sums[1], sums[2]);
    return PMPI_Finalize();
}
