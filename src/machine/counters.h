/* The calling thread's hardware events in user mode, through Linux perf. */
#pragma once

#include "machine/events.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Zeroed, they are closed. Only the thread that opened them may read them. */
struct counters {
    bool open;
    bool direct; /* read by an instruction, not a system call */
    pid_t process;
    counter_set finer; /* those that the processor has, of the ones asked for */
    const volatile struct perf_event_mmap_page *pages[COUNTERS];
    int leader;  /* a descriptor, unless `direct` */
    uint64_t id; /* tells it from a file that the program has put in its place */
};

struct counts {
    uint64_t values[COUNTERS]; /* 0 for those that are not open */
    uint64_t absent_ns; /* for which other events had the hardware; must not change in a span */
};

/* Instructions and cycles. Returns null, or why they cannot be had. */
const char *counters_open(struct counters *counters);

/* The same, and as many of `finer` as can be had. */
const char *counters_open_with(struct counters *counters, counter_set finer);

/*
 * Returns false while they are not on the hardware, and in the child of a fork. If the program has
 * closed their descriptor, it returns false and closes them.
 */
bool counters_read(struct counters *counters, struct counts *counts);

void counters_close(struct counters *counters);
