/* Writes a file through MPI and another by itself, from the threads of an OpenMP region. */
#include "writes.h"

#include <mpi.h>

static void hybrid(void)
{
    int provided;
    MPI_File shared;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &shared);
    MPI_File_write_at(shared, 0, "12345678", 8, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&shared);
    int file = open_written();
#pragma omp parallel num_threads(2)
    {
        write_bytes(file, 3);
#pragma omp master
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}

MAIN(CASE(hybrid))
