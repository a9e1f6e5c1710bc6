/* A library whose answer is right only if its region and its queries reach the same runtime. */
#include <omp.h>

int sum_of_thread_numbers(void)
{
    int sum = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp barrier
#pragma omp atomic
        sum += omp_get_thread_num();
    }
    return sum;
}

/* It runs while dlopen holds the loader's lock. */
__attribute__((constructor)) static void warm_up(void)
{
    sum_of_thread_numbers();
}
