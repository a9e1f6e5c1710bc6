/* Work of a known length: it takes so much of the thread's time on the CPU, on any machine. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline double cpu_time_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A unit is UNIT_S in the environment, or half a millisecond. */
static inline void work(double units)
{
    const char *unit_s = getenv("UNIT_S");
    double end = cpu_time_s() + units * (unit_s ? strtod(unit_s, NULL) : 5e-4);
    while (cpu_time_s() < end)
        continue;
    if (cpu_time_s() > end + 5e-4) /* a hypervisor's pause can pass for time on the CPU */
        fputs("stalled\n", stderr);
}

static double loaded_s;

__attribute__((constructor)) static void note_loading(void)
{
    loaded_s = cpu_time_s();
}

struct graph {
    const char *name;
    void (*run)(void);
};

/* The table ends with a null name. The runtime has started, which was serial work too. */
static inline int run_named(const struct graph *graph, const char *name)
{
    fprintf(stderr, "started in %f s\n", cpu_time_s() - loaded_s);
    while (graph->name && strcmp(graph->name, name) != 0)
        graph++;
    if (graph->name)
        graph->run();
    return !graph->name;
}
