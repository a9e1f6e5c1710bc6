/* Usage: streams KERNEL N. Prints the least time of one call of a streaming kernel, in seconds. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define KERNEL(name, statement)                                                                \
    double name(long n, double *a, const double *b, const double *c);                          \
    __attribute__((noinline)) double name(long n, double *a, const double *b, const double *c) \
    {                                                                                          \
        double sum = 0;                                                                        \
        for (long i = 0; i < n; i++)                                                           \
            (statement);                                                                       \
        (void)a, (void)b, (void)c;                                                             \
        return sum;                                                                            \
    }

KERNEL(copy, a[i] = b[i])
KERNEL(scale, a[i] = 3 * b[i])
KERNEL(add, a[i] = b[i] + c[i])
KERNEL(triad, a[i] = b[i] + 3 * c[i])
KERNEL(daxpy, a[i] += 3 * b[i])
KERNEL(dot, sum += a[i] * b[i]) /* NOLINT(readability-non-const-parameter): one type for all */

static const double ROUND_BYTES = 2e7, MEASURING_S = 0.25;
static const size_t HUGE_PAGE = 2 << 20;

static double now_s(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        typeof(copy) *run;
    } KERNELS[] = {{"copy", copy},   {"scale", scale}, {"add", add},
                   {"triad", triad}, {"daxpy", daxpy}, {"dot", dot}};
    typeof(copy) *volatile run = NULL;
    for (size_t i = 0; argc == 3 && i < sizeof KERNELS / sizeof *KERNELS; i++)
        if (!strcmp(argv[1], KERNELS[i].name))
            run = KERNELS[i].run;
    if (!run)
        return 2;
    long n = strtol(argv[2], NULL, 10), calls = lround(ceil(ROUND_BYTES / 24 / (double)n));
    size_t bytes = (24 * (size_t)n / HUGE_PAGE + 1) * HUGE_PAGE;
    double *a = aligned_alloc(HUGE_PAGE, bytes), best_s = INFINITY;
    madvise(a, bytes, MADV_HUGEPAGE); /* as `rubato bench` does */
    for (long i = 0; i < 3 * n; i++)
        a[i] = 1;
    for (double end_s = now_s() + MEASURING_S; now_s() < end_s;) {
        double start_s = now_s();
        for (long i = 0; i < calls; i++)
            run(n, a, a + n, a + 2 * n);
        best_s = fmin(best_s, (now_s() - start_s) / (double)calls);
    }
    printf("%g\n", best_s);
    free(a);
    return 0;
}
