/* The least time that one core needs for a count, and what sets it. */
#pragma once

#include "model/ceilings.h"
#include "model/model.h"

enum resource {
    RESOURCE_FLOPS,
    RESOURCE_DIVIDES,
    RESOURCE_LATENCY,
    RESOURCE_INTEGER,
    RESOURCE_LOADS,
    RESOURCE_STORES,
    RESOURCE_BRANCHES,
    FIRST_LEVEL_RESOURCE,
    RESOURCES = FIRST_LEVEL_RESOURCE + LEVELS
};

extern const struct resource_name {
    const char *key, *words;
} RESOURCE_NAMES[RESOURCES];

struct prediction {
    double time_s;
    enum resource limit;
    double times_s[RESOURCES]; /* for each alone; NaN if the file has no rate for it */
    unsigned level;            /* that holds the working set */
    double traffic_bytes[LEVELS];
    double bytes_per_s[LEVELS]; /* for this mix of loads and stores */
    double peak_flops_per_s;    /* of the widest vectors, in the precision of most flops */
};

/* The sizes for `model.caches`. */
void prediction_caches(const struct ceilings *ceilings, double *caches);

struct prediction prediction_of(const struct model *model, const struct count *count,
                                const struct ceilings *ceilings);
