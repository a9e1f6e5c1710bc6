/* Work that takes a known amount of CPU time, however busy the machine is. */
#pragma once

#include <time.h>

#define APART __attribute__((noinline))

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A macro, so that the time is spent in the function that uses it. */
#define WORK_UNTIL(clock, end_s)                             \
    for (double until = (end_s); seconds_on(clock) < until;) \
        for (volatile int turn = 0; turn < 20000; turn = turn + 1)

#define WORK(time_s) \
    WORK_UNTIL(CLOCK_THREAD_CPUTIME_ID, seconds_on(CLOCK_THREAD_CPUTIME_ID) + (time_s))
