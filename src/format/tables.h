/* The rows of a recording, as C structures: `struct NAME_row` for each table of tables.def. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* What a tapped call does. The values are part of the format. */
enum call_kind {
    CALL_NONE = 0,       /* the start of a thread */
    CALL_SEND = 1,       /* blocks until a message is away */
    CALL_RECEIVE = 2,    /* blocks until a message has come */
    CALL_START = 3,      /* begins or prepares a transfer and returns */
    CALL_WAIT = 4,       /* blocks until transfers are complete */
    CALL_POLL = 5,       /* asks whether they are */
    CALL_COLLECTIVE = 6, /* blocks until the others have come */
    CALL_ONE_SIDED = 7,
    CALL_MANAGE = 8, /* makes or frees communicators and windows */
    CALL_INIT = 9,
    CALL_FINALIZE = 10,
    CALL_IO = 11,
    CALL_THREAD_WAIT = 12, /* waits for other threads, or for work */
    CALL_THREAD_MARK = 13, /* starts threads or a parallel region */
    CALL_ZONE_ENTRY = 14,  /* marks the start of a probed function or a region */
    CALL_ZONE_EXIT = 15,
    CALL_GPU_LAUNCH = 20, /* queues work for a GPU */
    CALL_GPU_WAIT = 21,   /* blocks until a GPU has done some, or asks whether it has */
};

static inline bool call_is_gpu(uint64_t kind)
{
    return kind == CALL_GPU_LAUNCH || kind == CALL_GPU_WAIT;
}

/* The values of these three are part of the format. */
enum gpu_work_kind {
    GPU_KERNEL = 1,
    GPU_COPY = 2,
    GPU_FILL = 3,
    GPU_COLLECTIVE = 4, /* a kernel of NCCL's, which waits for other ranks */
};

enum gpu_stage {
    GPU_UNSTARTED = 0,
    GPU_REFUSED = 1,
    GPU_RECORDING = 2,
    GPU_FINISHED = 3, /* CUPTI has handed over all its records */
};

/* Among NVML's bits for what holds a clock down. */
enum {
    GPU_TOO_HUNGRY = 0x04 | 0x80,
    GPU_TOO_HOT = 0x20 | 0x40,
    GPU_BRAKES = 0x08 | 0x40 | 0x80, /* of the hardware */
};

static inline bool call_is_zone(uint64_t kind)
{
    return kind == CALL_ZONE_ENTRY || kind == CALL_ZONE_EXIT;
}

/* The values are part of the format. */
enum zone_kind {
    ZONE_WITHDRAWN = 0,
    ZONE_FUNCTION = 1,
    ZONE_REGION = 2,
};

/* Its strays are the passes of zones that the recorder had no room for. */
enum {
    ID_OF_OTHER_ZONES = 1
};

static inline bool call_is_mpi(uint64_t kind)
{
    return kind >= CALL_SEND && kind <= CALL_FINALIZE;
}

/* Whether it is a wait for other ranks or threads. */
static inline bool call_is_meeting(uint64_t kind)
{
    return kind == CALL_SEND || kind == CALL_RECEIVE || kind == CALL_WAIT ||
           kind == CALL_COLLECTIVE || kind == CALL_MANAGE || kind == CALL_INIT ||
           kind == CALL_THREAD_WAIT;
}

/* What a rank is waiting for in MPI, if that is known. The values are part of the format. */
enum wait_reason {
    WAIT_SEND = 1,
    WAIT_RECEIVE = 2,
    WAIT_EXCHANGE = 3, /* both, of which the peer is the source */
    WAIT_COLLECTIVE = 4,
};

/* A thread that has been in one place this long is stuck, and its recorder says so at once. */
enum {
    STUCK_US = 2000000
};

/* Why a process wrote its last block. The values are part of the format. */
enum end_reason {
    END_EXIT = 1,
    END_EXEC = 2,
    END_ABORT = 3,
    END_CONFINED = 4, /* it may go on, unrecorded */
};

#define NUMBER(column) uint64_t column;
#define TEXT(column) const char *column;
#define TABLE(number, name, columns) \
    struct name##_row {              \
        columns                      \
    };
#include "format/tables.def"
#undef TABLE
#undef TEXT
#undef NUMBER

/* Any number of rows of every table: what a block holds, or all the blocks of one writer. */
struct tables {
#define TABLE(number, name, columns) ARRAY(struct name##_row)(name);
#include "format/tables.def"
#undef TABLE
};

/* How much to read: nearly all rows are in the three tables of windows. */
enum extent {
    EXTENT_ALL,
    EXTENT_NO_USAGES,
    EXTENT_NO_WINDOWS, /* nor activities or usages */
};
