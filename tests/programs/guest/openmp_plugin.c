/* A library whose answer is right only if its region and its queries reach the same runtime. */
#include <omp.h>
#include <unistd.h>

int sum_of_thread_numbers(void)
{
    int sum = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp barrier
        if (omp_get_thread_num() == 0)
            usleep(10000); /* so that a worker is the first to ask for a chunk */
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < 3; i++)
            usleep(1);
#pragma omp atomic
        sum += omp_get_thread_num();
    }
    return sum;
}

#ifndef COLD
/* It runs while dlopen holds the loader's lock. */
__attribute__((constructor)) static void warm_up(void)
{
    sum_of_thread_numbers();
}
#endif
