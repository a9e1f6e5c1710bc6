/* The hardware events that Rubato counts, and what this processor calls them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum counter {
    COUNTER_INSTRUCTIONS,
    COUNTER_CYCLES,

    /* The finer ones, which only an inquiry turns on. Stalls are in cycles. */
    COUNTER_FRONT_END_STALLS,
    COUNTER_MEMORY_STALLS,
    COUNTER_BRANCH_MISSES,
    COUNTER_CODE_CACHE_MISSES,
    COUNTER_CODE_TLB_MISSES,
    COUNTER_FIRST_CACHE_MISSES,
    COUNTER_LAST_CACHE_MISSES,
    COUNTER_DATA_TLB_MISSES,
    COUNTERS,
    FIRST_FINER_COUNTER = COUNTER_FRONT_END_STALLS
};

typedef unsigned counter_set;
#define COUNTER_BIT(name) (1U << COUNTER_##name)

/* The `type` and `config` of perf_event_open. */
struct event {
    uint32_t type;
    uint64_t config;
};

/* False if no event is known to mean that here. The kernel may still refuse one that is. */
bool event_for(enum counter counter, struct event *event);
