/* Sums a process's executions into windows that widen with time, as the recorder's do. */
#pragma once

#include "base/units.h"
#include "format/tables.h"

/* A lane's activity in one window. */
struct lane_window {
    uint64_t window;
    struct activity_row activity;
    size_t first_usage;
};

/* Zeroed at first. */
struct window_sums {
    nanoseconds origin;
    bool has_origin;
    ARRAY(struct lane_window) closed;
    ARRAY(struct usage_row) usages;
    ARRAY(struct outlier_row) outliers;

    /* The open window, with its times in nanoseconds. */
    uint64_t window;
    nanoseconds end;
    struct activity_row activity;
    ARRAY(struct usage_row) by_fragment;
    ARRAY(uint32_t) used;

    size_t given; /* of `closed` */
    uint64_t next_window;
};

void window_sums_begin_lane(struct window_sums *sums, uint64_t lane, nanoseconds start);

/* Executions follow each other without a gap. `kind` is CALL_NONE for a computation. */
void window_sums_add(struct window_sums *sums, uint32_t fragment, enum call_kind kind,
                     nanoseconds start, nanoseconds end);
void window_sums_end_lane(struct window_sums *sums);

/*
 * After the last lane: replaces the windows, activities and usages of `tables` with the next
 * block's, and says when that starts. Returns false if none is left. `end` is that of the process.
 */
bool window_sums_take(struct window_sums *sums, nanoseconds end, struct tables *tables,
                      nanoseconds *start);

void window_sums_free(struct window_sums *sums);
