/*
 * STREAM's triad in OpenMP, for docs/examples.md. `triad serial` has the fault that one thread
 * touches all data first.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const long ELEMENTS = 16L * 1000 * 1000; /* each array should be 4 times all caches */
static const int PASSES = 40;

int main(int argc, char **argv)
{
    int serial = argc == 2 && !strcmp(argv[1], "serial");
    if (argc > 1 + serial) {
        fputs("usage: triad [serial]\n", stderr);
        return 2;
    }
    double *a = malloc(3 * ELEMENTS * sizeof *a);
    if (!a) {
        perror("triad");
        return 1;
    }
    double *b = a + ELEMENTS, *c = b + ELEMENTS;

    /* A page goes to the NUMA node of the thread that first writes to it. */
#pragma omp parallel for schedule(static) if (!serial)
    for (long i = 0; i < ELEMENTS; i++) {
        a[i] = 0;
        b[i] = 1;
        c[i] = 2;
    }

    double start = omp_get_wtime();
    for (int pass = 0; pass < PASSES; pass++) {
#pragma omp parallel for schedule(static)
        for (long i = 0; i < ELEMENTS; i++)
            a[i] = 3 * b[i] + c[i];
    }
    double bytes_per_s = 3.0 * sizeof *a * ELEMENTS * PASSES / (omp_get_wtime() - start);

    long wrong = 0;
    for (long i = 0; i < ELEMENTS; i++)
        wrong += a[i] != 5;
    printf("%.1f GB/s, threads: %d%s\n", bytes_per_s / 1e9, omp_get_max_threads(),
           wrong ? ", with wrong results" : "");
    free(a);
    return wrong != 0;
}
