/* Calls MPI_Pcontrol with levels, or with an argument as IPM wants it. */
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int step = 0; step < 3 && argc == 1; step++) {
        MPI_Pcontrol(1, "no name, since nothing ends it");
        MPI_Pcontrol(2);
        MPI_Pcontrol(1, 8L);
        MPI_Pcontrol(0);
    }
    for (int step = 0; step < 3 && argc > 1; step++) {
        MPI_Pcontrol(1, "solve");
        MPI_Pcontrol(1, "halo");
        MPI_Pcontrol(-1, "halo");
        MPI_Pcontrol(-1, "solve");
    }
    return MPI_Finalize();
}
