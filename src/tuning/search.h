/*
 * Finds the best setting for one region, or the best common one for several.
 *
 * It is a pattern search from the default: long steps along each knob, then shorter ones, and at
 * last diagonal ones, which follow the limit on slowdown. A neighbour is measured again until it
 * is really better, or cannot be notably better. The search keeps no state: each call walks anew
 * through all that has been measured, up to the first step for which something is missing.
 */
#pragma once

#include "base/index.h"
#include "tuning/estimate.h"
#include "tuning/space.h"

struct goal {
    enum objective objective;
    double most_slowdown; /* as a share of the default's time */
    bool sweeps;          /* measures every point first */
};

struct tried {
    point where;
    measure_list measures;
    struct estimate estimate; /* of those, as of the last time that it was needed */
};

struct tunable {
    char *name, *label; /* as the recorder knows it, and as people do */
    uint64_t passes;    /* in a run */
    uint64_t passes_a_turn;
    struct index points;
    ARRAY(struct tried) tried;
};

void tunable_add(struct tunable *region, point where, struct measure measure);
void tunable_free(struct tunable *region);

struct search {
    const struct space *space;
    const struct goal *goal;
    const struct tunable *regions;
    size_t count;
};

typedef ARRAY(point) point_list;

/* For all passes of the regions in a run. */
struct estimate search_estimate(const struct search *search, point where);

/* The best so far. Adds the points to measure next to `wanted`, and none once it is sure. */
point search_best(const struct search *search, point_list *wanted);

/* Differences below this are not worth a change. */
extern const double NOTABLE_SAVING;
