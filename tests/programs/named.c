/* One barrier each in an inlined, a static and an exported function. */
#include <mpi.h>

/* Work after each call keeps it from becoming a jump, which would leave no frame. */
static volatile int calls;

static inline __attribute__((always_inline)) void inlined(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* @inlined */
    calls++;
}

void exported(void);

__attribute__((noinline)) void exported(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* @exported */
    calls++;
}

/* Lies right after `exported`, whose name it must not get once it is stripped. */
static __attribute__((noinline)) void hidden(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* @hidden */
    calls++;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    inlined();
    exported();
    hidden();
    MPI_Finalize();
    return 0;
}
