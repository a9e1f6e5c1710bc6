/* Usage: driver NAME N. Calls that kernel once, or `solve` on N rows and prints its iterations. */
#include "cg/cg.h"
#include "kernels.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROOM = 1 << 18,
    ROW_LENGTH = 27
};

static double a[ROOM], b[ROOM], c[ROOM];
static int starts[ROOM], columns[ROOM];

static void run_solver(int n)
{
    for (int i = 0; i < n; i++) {
        starts[i + 1] = (i + 1) * ROW_LENGTH;
        for (int j = 0; j < ROW_LENGTH; j++) {
            columns[starts[i] + j] = (i + j - ROW_LENGTH / 2 + n) % n;
            a[starts[i] + j] = j == ROW_LENGTH / 2 ? 30 + i % 7 : -1;
        }
    }
    printf("%d\n", solve(&(struct matrix){n, starts, columns, a}, b, c, c + n, 1e-8));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int n = (int)strtol(argv[2], NULL, 10);
    for (int i = 0; i < ROOM; i++)
        a[i] = b[i] = c[i] = 1 + i % 5;
    if (!strcmp(argv[1], "solve"))
        run_solver(n);
    else
        ((typeof(stream) *)dlsym(RTLD_DEFAULT, argv[1]))(n, a, b, c);
    return 0;
}
