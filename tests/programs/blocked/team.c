/* One thread of an OpenMP team has all the work, while the other spins at the barrier. */
#include "work.h"

APART static void assemble(void)
{
    WORK(0.05);
}

int main(void)
{
#pragma omp parallel num_threads(2)
    for (int step = 0; step < 5; step++) {
#pragma omp single
        assemble();
    }
    return 0;
}
