/* The host's busy processes, from two looks at /proc. Not reentrant; nothing allocates. */
#pragma once

#include "machine/scheduler.h"

struct busy_process {
    pid_t pid;
    int cpu; /* where its first thread last ran */
    char name[16];
    nanoseconds running; /* since the previous census */
};

/*
 * Lists the other processes that ran most since the previous census, and returns how many:
 * first those last seen on `cpu`, then the rest, each busiest first. The first census has nothing
 * to compare with, and its list means nothing.
 */
size_t census_take(struct busy_process *busiest, size_t capacity, int cpu);
