/* Graphs whose work and span test_span.py knows. The argument names one. */
#include "work.h"

#include "../../../include/rubato/region.h"

#include <omp.h>
#include <stdio.h>

static void fan_out(void)
{
    work(10);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 8; i++) {
#pragma omp task /* @fan */
        work(10);
    }
}

static void descend(int levels)
{
    work(5);
    if (!levels)
        return;
#pragma omp task
    descend(levels - 1);
#pragma omp task
    descend(levels - 1);
#pragma omp taskwait
}

static void recursion(void)
{
#pragma omp parallel
#pragma omp single
    descend(3);
}

/* A wavefront of 4 by 4, whose longest chain has 7. */
static void chains(void)
{
    static char cells[5][5];
#pragma omp parallel
#pragma omp single
    for (int i = 1; i < 5; i++)
        for (int j = 1; j < 5; j++) {
#pragma omp task depend(in : cells[i - 1][j], cells[i][j - 1]) depend(out : cells[i][j])
            work(4);
        }
}

static void nested_loops(void)
{
#pragma omp parallel for schedule(guided)
    for (int i = 0; i < 3; i++) {
        work(10);
#pragma omp parallel for schedule(dynamic, 2)
        for (int j = 0; j < 10; j += 2)
            work(10);
    }
}

/* Each construct adds 5 to the span. */
static void constructs(void)
{
    static int cell;
    long sum = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskloop grainsize(1) reduction(+ : sum)
        for (int i = 9; i > 0; i -= 3) {
            work(5);
            sum += i;
        }
#pragma omp taskgroup
        {
#pragma omp task
            for (int i = 0; i < 2; i++) {
#pragma omp task
                work(5);
            }
        }
#pragma omp task if (0)
        work(5);
#pragma omp task depend(out : cell)
        work(5);
#pragma omp taskwait depend(in : cell)
#pragma omp task final(1)
        for (int i = 0; i < 2; i++) {
#pragma omp task
            work(2.5);
        }
    }
    printf("%ld\n", sum);
}

/* Two branches side by side, so that the critical path moves. */
static void branches(void)
{
#pragma omp parallel
#pragma omp single
    {
#pragma omp task /* @long */
        work(40);
#pragma omp task
        {
            rubato_begin("short");
            work(30);
            rubato_end("short");
        }
#pragma omp task
        work(10);
    }
}

static void ordered(void)
{
#pragma omp parallel for ordered schedule(dynamic)
    for (int i = 0; i < 4; i++) {
#pragma omp ordered
        work(1);
    }
}

static void static_loop(void)
{
#pragma omp parallel for
    for (int i = 0; i < 6; i++)
        work(10);
}

static void tiny(void)
{
    static int count;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 50000; i++) {
#pragma omp task
        __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    }
    printf("%d\n", count);
}

int main(int argc, char **argv)
{
    static const struct graph GRAPHS[] = {{"fan_out", fan_out},
                                          {"recursion", recursion},
                                          {"chains", chains},
                                          {"nested_loops", nested_loops},
                                          {"constructs", constructs},
                                          {"branches", branches},
                                          {"ordered", ordered},
                                          {"static_loop", static_loop},
                                          {"tiny", tiny},
                                          {0}};
    omp_get_num_procs(); /* starts the runtime */
    return run_named(GRAPHS, argv[argc - 1]);
}
