/* A loop of empty OpenMP regions, of as many threads as OMP_NUM_THREADS says. */
#include "loop.h"

static void open_empty_region(void)
{
#pragma omp parallel
    __asm__ volatile("");
}

int main(void)
{
    time_loop(open_empty_region, NULL, 1);
    return 0;
}
