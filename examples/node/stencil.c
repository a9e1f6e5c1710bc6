/*
 * A 7-point Jacobi stencil in OpenMP, for docs/examples.md. `stencil blocked` sweeps the grid in
 * strips, so narrow that three planes of one stay in the cache.
 */
#include <omp.h>
#include <rubato/region.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 1200, /* three whole planes are 35 MB */
    PLANES = 34,
    STRIP = 8, /* rows; three planes of a strip are 290 kB with their borders */
    SWEEPS = 20,
};

typedef double plane[SIDE][SIDE];

static void update_rows(plane *restrict to, plane *restrict from, int k, int first, int end)
{
    for (int j = first; j < end && j < SIDE - 1; j++)
        for (int i = 1; i < SIDE - 1; i++)
            to[k][j][i] = (from[k][j][i - 1] + from[k][j][i + 1] + from[k][j - 1][i] +
                           from[k][j + 1][i] + from[k - 1][j][i] + from[k + 1][j][i]) *
                          (1.0 / 6);
}

static void sweep(plane *to, plane *from, int rows)
{
#pragma omp parallel
    {
        rubato_begin("sweep");
        for (int first = 1; first < SIDE - 1; first += rows) {
#pragma omp for schedule(static) nowait
            for (int k = 1; k < PLANES - 1; k++)
                update_rows(to, from, k, first, first + rows);
        }
        rubato_end("sweep");
    }
}

int main(int argc, char **argv)
{
    int blocked = argc == 2 && !strcmp(argv[1], "blocked");
    if (argc > 1 + blocked) {
        fputs("usage: stencil [blocked]\n", stderr);
        return 2;
    }
    plane *both = malloc(sizeof *both * 2 * PLANES);
    if (!both) {
        perror("stencil");
        return 1;
    }
    plane *grids[2] = {both, both + PLANES};
#pragma omp parallel for schedule(static)
    for (int k = 0; k < PLANES; k++)
        for (int j = 0; j < SIDE; j++)
            for (int i = 0; i < SIDE; i++)
                grids[0][k][j][i] = grids[1][k][j][i] = (i + 2 * j + 3 * k) % 7;

    double start = omp_get_wtime();
    for (int step = 0; step < SWEEPS; step++)
        sweep(grids[1 - step % 2], grids[step % 2], blocked ? STRIP : SIDE);
    double updates = (double)SWEEPS * (PLANES - 2) * (SIDE - 2) * (SIDE - 2);
    double updates_per_s = updates / (omp_get_wtime() - start);

    double sum = 0;
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++)
            sum += grids[SWEEPS % 2][PLANES / 2][j][i];
    printf("%.0f million updates, %.0f million a second; checksum %.6f\n", updates / 1e6,
           updates_per_s / 1e6, sum);
    free(both);
    return 0;
}
