/* The calling thread's retired instructions and cycles in user mode, through Linux perf. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    COUNTER_INSTRUCTIONS,
    COUNTER_CYCLES,
    COUNTERS
};

/* Zeroed, they are closed. Only the thread that opened them may read them. */
struct counters {
    bool open;
    bool direct; /* read by an instruction, not a system call */
    pid_t process;
    const volatile struct perf_event_mmap_page *pages[COUNTERS];
    int leader;  /* a descriptor, unless `direct` */
    uint64_t id; /* tells it from a file that the program has put in its place */
};

struct counts {
    uint64_t values[COUNTERS];
    uint64_t absent_ns; /* for which other events had the hardware; must not change in a span */
};

/* Returns null, or why the counters cannot be had. */
const char *counters_open(struct counters *counters);

/*
 * Returns false while they are not on the hardware, and in the child of a fork. If the program has
 * closed their descriptor, it returns false and closes them.
 */
bool counters_read(struct counters *counters, struct counts *counts);

void counters_close(struct counters *counters);
