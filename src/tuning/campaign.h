/*
 * All the runs of one tuning. First each region's best setting is sought, and the best that all
 * could share. Then whole runs with those are compared with the default, since only they show what
 * switching costs, and what a setting does to the code between the regions.
 */
#pragma once

#include "tuning/search.h"

enum {
    MOST_REGIONS = 16,
    MOST_TURNS = 48, /* settings of one region in one run */
};

enum variant_kind {
    VARIANT_DEFAULT,
    VARIANT_SINGLE,        /* one setting for the whole run */
    VARIANT_REGIONS,       /* that, and the regions' own */
    VARIANT_REGIONS_ALONE, /* the default, and the regions' own */
    VARIANTS
};

/* What a file of settings says. */
struct variant {
    point whole, of_region[MOST_REGIONS];
};

struct campaign {
    struct space space;
    struct goal goal;
    size_t most_runs, least_confirmations;
    bool is_whole; /* nothing repeats, so its one region is the whole run */
    ARRAY(struct tunable) regions;
    size_t runs; /* of the search */
    measure_list confirmations[VARIANTS];
};

struct plan {
    enum {
        PLAN_NOTHING,
        PLAN_TRIALS,
        PLAN_CONFIRMATION
    } kind;
    size_t counts[MOST_REGIONS];
    point turns[MOST_REGIONS][MOST_TURNS];
    enum variant_kind variant;
};

struct outcome {
    bool is_sure; /* the search came to its end */
    point best[MOST_REGIONS];
    struct variant variants[VARIANTS];
    enum variant_kind same_as[VARIANTS]; /* the first that equals it, which alone is run */
    struct estimate estimates[VARIANTS];
    enum variant_kind chosen;
};

struct plan campaign_plan(const struct campaign *campaign);
struct outcome campaign_outcome(const struct campaign *campaign);

/* Of one region, or with their number of all together. */
struct search campaign_search(const struct campaign *campaign, size_t region);

/* Call it for each run of trials. Whole runs before it may have had other settings. */
void campaign_count_run(struct campaign *campaign);
void campaign_free(struct campaign *campaign);
