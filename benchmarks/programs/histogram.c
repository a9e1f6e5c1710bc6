/* Each step makes values, which scales, and counts them in a few shared bins, which does not. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    VALUES = 100000,
    BINS = 4,
};

static double values[VALUES];
static long bins[BINS];

static void make(int step)
{
#pragma omp parallel for
    for (int i = 0; i < VALUES; i++)
        values[i] = fabs(sin(i + step) * cos(i * 0.5) * sin(i * 0.25));
}

static void count(void)
{
#pragma omp parallel for
    for (int i = 0; i < VALUES; i++) {
#pragma omp critical
        bins[(int)(values[i] * BINS) % BINS]++;
    }
}

int main(int argc, char **argv)
{
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    for (int step = 0; step < steps; step++) {
        make(step);
        count();
    }
    printf("%ld %ld %ld %ld\n", bins[0], bins[1], bins[2], bins[3]);
}
