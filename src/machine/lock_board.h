/*
 * The memory in which a process's lock taps post their figures for the observer. The observer keeps
 * it mapped, so the figures outlive the process. Neither side trusts or waits for the other.
 */
#pragma once

#include "base/units.h"

enum {
    BOARD_LOCKS = 2048,
    BOARD_HOLDS = 4096,
    BOARD_WAKES = 256,
    BOARD_PROBES = 16,
    WAKER_DEPTH = 28,
};

/* A lock gets its entry when a thread first waits for it. */
struct posted_lock {
    uint64_t address, made; /* the return address of its `init`, or 0 */
    uint32_t reason, waiters, holder, depth;
    nanoseconds held_since;
    uint64_t waits, wait_ns, longest_wait_ns, holds, hold_ns, longest_hold_ns;
} __attribute__((aligned(64)));

/* A hold that kept another thread waiting. */
struct posted_hold {
    nanoseconds from, to;
    uint32_t lock, holder;
};

struct posted_wake {
    uint64_t turn; /* its number plus one, once it is complete */
    nanoseconds time;
    uint32_t lock, wakes_all, depth;
    uint64_t path[WAKER_DEPTH];
};

struct lock_board {
    uint64_t lock_count, hold_count, wake_count;
    uint16_t order[BOARD_LOCKS]; /* the entries that are in use */
    struct posted_lock locks[BOARD_LOCKS];
    struct posted_hold holds[BOARD_HOLDS]; /* both are rings */
    struct posted_wake wakes[BOARD_WAKES];
};
