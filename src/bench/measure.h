/* Runs a kernel on its threads until its rate settles, and verifies what it computed. */
#pragma once

#include "bench/variant.h"
#include "bench/work_group.h"

struct trial {
    struct variant variant;
    /* Whether narrower sets, and non-temporal stores, are tried too, to go on with the fastest. */
    bool try_sets, try_nontemporal;
    bool small_pages;
    double least_s;  /* of measuring; a rate that does not settle gets twice that */
    uint64_t passes; /* if not 0, one round of so many, and nothing is tried */
};

/* Bytes are those that the formula loads and stores; a cache's own transfers are not counted. */
struct rate {
    struct variant variant;          /* that was measured */
    uint64_t size_bytes;             /* after rounding */
    double bytes_per_s, flops_per_s; /* in the best round */
    double median_bytes_per_s;
    double latency_s; /* NaN but for the latency kernel */
    uint64_t rounds, passes;
    double time_s; /* in these */
    bool settled;  /* several rounds came close to the best */
};

/* Where the pages of a group's arrays were found. A set is empty if the kernel does not tell. */
struct residence {
    node_set arrays[MOST_ARRAYS];
};

/*
 * Each group has room for a block per array and thread, and CPUs of its own. `found` is null, or
 * has a zeroed item for each group. Fails if a result is wrong.
 */
bool measure(const struct trial *trial, const work_group_list *groups, struct rate *rate,
             struct residence *found, struct error *error);

static inline bool measure_group(const struct trial *trial, struct work_group group,
                                 struct rate *rate, struct error *error)
{
    return measure(trial, &(work_group_list){&group, 1}, rate, NULL, error);
}
