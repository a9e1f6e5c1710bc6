/* task_tree LEVELS ROUNDS TREES: binary trees of tasks, under oneTBB if -DTBB, else OpenMP. */
#include "now.h"

#include <cstdio>
#include <cstdlib>

#ifdef TBB
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>
#endif

static long rounds;

static void descend(int levels)
{
    unsigned long value = 1;
    for (long i = 0; i < rounds; i++) {
        value = value * value + 1;
        __asm__ volatile("" : "+r"(value));
    }
    if (!levels)
        return;
#ifdef TBB
    tbb::task_group group;
    group.run([=] { descend(levels - 1); });
    group.run([=] { descend(levels - 1); });
    group.wait();
#else
#pragma omp task
    descend(levels - 1);
#pragma omp task
    descend(levels - 1);
#pragma omp taskwait
#endif
}

static void spread(int tasks)
{
#ifdef TBB
    tbb::task_group group;
    for (int i = 0; i < tasks; i++)
        group.run([] { descend(0); });
    group.wait();
#else
    for (int i = 0; i < tasks; i++) {
#pragma omp task
        descend(0);
    }
#endif
}

/* Negative LEVELS are so many tasks from one loop. Prints the nanoseconds that they took. */
int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    int levels = (int)strtol(argv[1], nullptr, 10);
    rounds = strtol(argv[2], nullptr, 10);
    long trees = strtol(argv[3], nullptr, 10);
#ifdef TBB
    const char *threads = getenv("OMP_NUM_THREADS");
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                              threads ? strtoul(threads, nullptr, 10) : 2);
#endif
    long long start = 0;
    for (long tree = 0; tree <= trees; tree++) {
        start = tree == 1 ? now_ns() : start;
#ifndef TBB
#pragma omp parallel
#pragma omp single
#endif
        (levels < 0 ? spread : descend)(tree ? abs(levels) : 4); /* the first starts the runtime */
    }
    printf("%lld\n", now_ns() - start);
    return 0;
}
