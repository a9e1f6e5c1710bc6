/* The measured limits of a machine, from which a model can bound a function's time. */
#pragma once

#include "bench/core.h"
#include "bench/measure.h"
#include "bench/room.h"

/* One core's limits with vectors of one width, on data in its first cache. */
struct width_rates {
    enum instruction_set set;
    double flops_per_s[PRECISION_COUNT];
    double loads_per_s, stores_per_s;
};

/* With the widest vectors, in double precision. A rate that was not measured is 0. */
struct level_rates {
    uint64_t measured_bytes;
    double plain[KERNEL_COUNT], nontemporal[KERNEL_COUNT]; /* bytes a second */
};

struct level {
    unsigned number;     /* 0 for memory */
    uint64_t bytes;      /* of one cache, or of all memory */
    unsigned cores;      /* that share it */
    unsigned line_bytes; /* 0 if unknown */
    double latency_s;
    struct level_rates one_core, all_cores;
};

struct description {
    struct core_rates core;
    struct width_rates widths[SET_COUNT];
    size_t width_count;
    double flops_per_s[PRECISION_COUNT]; /* of all cores */
    struct level levels[MOST_LEVELS + 1];
    size_t level_count;
    unsigned measurements, unsettled;
};

/*
 * "All cores" are the CPUs of `group`, "one core" is its first, and its size is that for memory.
 * Of `trial`, the time and the kind of pages count.
 */
bool description_measure(const struct topology *topology, const struct work_group *group,
                         struct trial trial, struct description *description, struct error *error);
