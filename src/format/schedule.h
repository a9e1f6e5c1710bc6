/*
 * What `run --blocked` adds to a recording: blocks of kind BLOCK_SCHEDULE with tables 50 to 57, in
 * a file of their own for each host, so that other readers pay nothing for them.
 */
#pragma once

#include "base/error.h"
#include "format/decode.h"

#define SCHEDULE_SUFFIX ".schedule"

/* What a thread waits for, and so what a resource is. The values are part of the format. */
enum block_reason {
    BLOCKED_MUTEX = 1,
    BLOCKED_RWLOCK = 2,
    BLOCKED_CONDITION = 3,
    BLOCKED_SEMAPHORE = 4,
    BLOCKED_BARRIER = 5,
    BLOCKED_FUTEX = 6,
    BLOCKED_JOIN = 7,
    BLOCKED_CHILD = 8,
    BLOCKED_MPI = 9,
    BLOCKED_OPENMP = 10,
    BLOCKED_SPIN_LOCK = 11,
    BLOCKED_SLEEP = 12,
    BLOCKED_FILE = 13, /* from here on it is I/O */
    BLOCKED_SOCKET = 14,
    BLOCKED_PAGING = 15,
    BLOCKED_KERNEL = 16, /* in any other system call */
    BLOCK_REASONS
};

static inline bool reason_is_lock(uint64_t reason)
{
    return reason >= BLOCKED_MUTEX && reason <= BLOCKED_FUTEX;
}

static inline bool reason_is_io(uint64_t reason)
{
    return reason >= BLOCKED_FILE;
}

/* All that one observer wrote, up to its first missing block. */
struct schedule {
    uint64_t writer;
    uint32_t blocks;
    bool is_cut_short; /* by damage */
    struct tables tables;
    ARRAY(uint8_t *) buffers;
};

typedef ARRAY(struct schedule) schedule_list;

/* Empty for a recording that was made without `--blocked`. The caller frees it in any case. */
bool schedules_read(const char *directory, schedule_list *schedules, struct error *error);
void schedules_free(schedule_list *schedules);
