/* As much of MPI as it takes to make sites, for one rank, with MPICH's handles. */
#pragma once

enum {
    MPI_COMM_WORLD = 0x44000000
};

int MPI_Init(int *argc, char ***argv);
int MPI_Barrier(int communicator);
int MPI_Finalize(void);

/* Runs within the next barrier, as a callback of the program's does within a real library. */
extern void (*within_barrier)(void);
