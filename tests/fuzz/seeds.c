/* Writes small simulated recordings, one for each kind of disturbance, into the working directory.
 */
#include "simulation.h"

#include <stdio.h>
#include <sys/stat.h>

static const struct conditions DISTURBANCES[] = {
    {.queued = 0.5},       {.throttled = 0.5},     {.stolen = 0.5},
    {.stopped = 0.9},      {.paged = 0.5},         {.slow_clock = 0.5},
    {.slow_memory = 0.5},  {.kernel_faults = 0.5}, {.extra_io = 9},
    {.extra_latency = 30}, {.extra_work = 1},      {.slow_memory = 0.5, .foreign_cpus = 2},
};

static size_t seed;

/* Each disturbance comes in the middle of the run, throughout it, and in bursts. */
static struct conditions disturb(size_t rank, double time_s)
{
    struct conditions during = DISTURBANCES[seed % COUNT_OF(DISTURBANCES)];
    const bool shapes[] = {time_s > 1 && time_s < 2.2, true, (int)(time_s * 5) % 4 == 1};
    bool hit = rank == 1 || during.extra_latency > 0;
    return hit && shapes[seed / COUNT_OF(DISTURBANCES)] ? during : (struct conditions){0};
}

int main(void)
{
    for (seed = 0; seed < 3 * COUNT_OF(DISTURBANCES); seed++) {
        char directory[32];
        snprintf(directory, sizeof directory, "simulated-%zu", seed);
        if (mkdir(directory, 0777) != 0)
            return 1;
        simulation_run(&(struct simulation){.ranks = 3,
                                            .ranks_a_host = 2,
                                            .steps = 500,
                                            .work_s = 4e-3,
                                            .io_s = 1e-3,
                                            .latency_s = 1e-4,
                                            .counters = seed % 5 == 0,
                                            .all_on_one_cpu = seed == 12,
                                            .killed_s = seed % 7 == 3 ? 2.5 : 0,
                                            .window_s = 0.1,
                                            .conditions = disturb},
                       directory);
    }
    return 0;
}
