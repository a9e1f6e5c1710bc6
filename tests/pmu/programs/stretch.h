/* The part of a run in which something happens. test_findings.py knows these times too. */
#pragma once

#include <time.h>

static const double STRETCH_START_S = 1, STRETCH_END_S = 2, RUN_S = 3.5;

static inline double now_s(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}
