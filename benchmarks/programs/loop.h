/* Times a loop of cheap calls, in turn with its control and with clock_gettime. */
#pragma once

#include "now.h"

#include <stdio.h>

/* Long enough for several of the recorder's windows, short enough for a tracer's memory. */
#define BATCHES 200
#define ROUNDS_PER_BATCH 5000

static inline void read_clock(void)
{
    now_ns();
}

static inline double round_ns(void (*round)(void))
{
    const long long start = now_ns();
    for (int i = 0; i < ROUNDS_PER_BATCH; i++)
        round();
    return (double)(now_ns() - start) / ROUNDS_PER_BATCH;
}

/*
 * Prints the three mean times per call in nanoseconds. `control` does the work of `round` where no
 * tool can see it, or is null.
 */
static inline void time_loop(void (*round)(void), void (*control)(void), int calls_per_round)
{
    double calls = 0;
    double controls = 0;
    double clocks = 0;
    round_ns(round);
    for (int batch = 0; batch < BATCHES; batch++) {
        calls += round_ns(round) / calls_per_round;
        controls += control ? round_ns(control) / calls_per_round : 0;
        clocks += round_ns(read_clock);
    }
    printf("figures %f %f %f\n", calls / BATCHES, controls / BATCHES, clocks / BATCHES);
}
