/* task_sort PIECES: sorts blocks in parallel, having filled them in so many tasks. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCKS = 128,
    BLOCK = 16384,
};

static double values[BLOCKS][BLOCK];

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    int pieces = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskloop num_tasks(pieces)
        for (int block = 0; block < BLOCKS; block++)
            for (int i = 0; i < BLOCK; i++)
                values[block][i] = sin(block + 1e3 * i) * exp(cos(i));
#pragma omp taskloop grainsize(1)
        for (int block = 0; block < BLOCKS; block++)
            qsort(values[block], BLOCK, sizeof(double), ascending);
    }
    printf("%g\n", values[0][0]);
    return 0;
}
