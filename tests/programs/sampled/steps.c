/* steps STEPS PAGES: each rank faults that many pages before each of that many barriers. */
#include "faults.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long steps = strtol(argv[1], NULL, 10);
    size_t pages = strtoul(argv[2], NULL, 10);
    for (long step = 0; step < steps; step++) {
        if (pages)
            fault_pages(pages);
        MPI_Barrier(MPI_COMM_SELF);
    }
    return MPI_Finalize();
}
