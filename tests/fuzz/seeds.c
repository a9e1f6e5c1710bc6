/* Writes small simulated recordings, one for each kind of disturbance and a trace, into the working
 * directory.
 */
#include "script.h"
#include "simulation.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Three hosts, whose clocks differ, with every kind of transfer in chunks of a few events. */
static void write_trace(void)
{
    struct script script = script_for(3);
    script.chunk_events = 5;
    for (uint32_t rank = 0; rank < script.ranks; rank++) {
        uint32_t next = (rank + 1) % 3 + 1, last = (rank + 2) % 3 + 1;
        const struct {
            enum scripted_site site;
            struct transfer_row transfer;
        } calls[] = {
            {AT_POST, {0, TRANSFER_POST, .request = 1}},
            {AT_SEND, {8, TRANSFER_SEND, next, 7, .request = 2}},
            {AT_PROBE, {8, TRANSFER_PROBE, last, 7}},
            {AT_WAIT, {8, TRANSFER_RECEIVE, last, 7, .request = 1}},
            {AT_TEST, {0, TRANSFER_COMPLETE, .request = 2}},
            {AT_BARRIER, {0, TRANSFER_COLLECTIVE, 0, 3}},
            {AT_BROADCAST, {8, TRANSFER_FROM_ROOT, 1, 3}},
        };
        script.of[rank].ahead_s = 0.3 * rank;
        for (size_t i = 0; i < 3 * COUNT_OF(calls); i++) {
            double end_s = 0.01 * (double)(i + 1);
            script_call(&script, rank, calls[i % COUNT_OF(calls)].site, end_s - 0.002 * (rank + 1),
                        end_s);
            script_transfer(&script, rank, calls[i % COUNT_OF(calls)].transfer);
        }
    }
    study_close(script_study(&script));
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
    if (mkdir("scripted", 0777) != 0 || chdir("scripted") != 0)
        return 1;
    write_trace();
    return 0;
}
