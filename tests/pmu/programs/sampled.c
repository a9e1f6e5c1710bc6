/* sampled EVENTS STEPS INSTRUCTIONS: starts itself again with those events, and then computes. */
#include "compute.h"
#include "one_rank.h"

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    if (!getenv("RUBATO_EVENT"))
        return setenv("RUBATO_EVENT", argv[1], 1) || execv(argv[0], argv);
    long instructions = strtol(argv[3], NULL, 10);
    MPI_Init(&argc, &argv);
    for (long step = strtol(argv[2], NULL, 10); step > 0; step--) {
        compute(instructions);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
