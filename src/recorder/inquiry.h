/*
 * Decides when a thread counts finer events than instructions and cycles, and which.
 *
 * Once the same instructions take more cycles for two ticks, the computation that lost most becomes
 * the subject of an inquiry. The coarse events come first, and the finer ones of a factor only if
 * it stands out. When the subject is quiet again the same events are counted once more, for
 * comparison. The thread alone writes an inquiry; the collector takes its details.
 */
#pragma once

#include "base/units.h"
#include "machine/counters.h"
#include "recorder/graph.h"

enum {
    DETAIL_RING = 4
};

struct inquiry {
    /* The tick so far: all counted executions, the one that lost most, and the subject's. */
    uint64_t cycles, usual_cycles;
    struct fragment *suspect;
    uint64_t suspect_excess;
    uint64_t subject_count, subject_counts[COUNTERS];

    struct fragment *subject;  /* null between inquiries */
    counter_set wanted, finer; /* in this tick; of the factor that stands out */
    unsigned slow_ticks, quiet_ticks, absent_ticks;
    nanoseconds first_tick, resumes;

    struct detail_row details[DETAIL_RING];
    uint64_t details_added, details_taken; /* the second is the collector's */
};

/* One execution of a class of instructions. */
void inquiry_count(struct inquiry *inquiry, struct fragment *counted, const uint64_t *counts);

/* Ends a tick in which the finer events `counted` were on. Returns those for the next. */
counter_set inquiry_tick(struct inquiry *inquiry, counter_set counted, nanoseconds now);
