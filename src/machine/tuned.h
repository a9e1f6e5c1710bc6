/*
 * A file of settings for the whole run and for regions, as docs/tuning.md describes it. The plan
 * of one run of `rubato tune` is such a file too. Nothing here allocates.
 */
#pragma once

#include "machine/config.h"
#include "machine/knobs.h"

#define TUNED_VARIABLE "RUBATO_TUNED"
#define TRIALS_VARIABLE "RUBATO_TRIALS" /* set by `rubato tune` alone: `time` or `energy` */

enum {
    MOST_TUNED_REGIONS = 256,
    MOST_TUNED_SETTINGS = 1024,
    MOST_ROUNDS = 48, /* of a run, in which each setting of a region has one turn */
};

struct tuned_region {
    const char *name;
    size_t first, count; /* of the settings; only a plan has several, which take turns */
    uint64_t passes;     /* of a turn */
};

/* Large, so keep it static. The first setting is the whole run's. */
struct tuned {
    size_t region_count, setting_count;
    struct tuned_region regions[MOST_TUNED_REGIONS];
    struct knob_setting settings[MOST_TUNED_SETTINGS];
    bool is_plan;
    char text[CONFIG_LIMIT + 2];
};

bool tuned_read(const char *path, bool is_plan, struct tuned *tuned, struct error *error);

/* Reads "4", "2.4 GHz" or "120 W". Returns null, or what is wrong. */
const char *tuned_value(enum knob knob, const char *text, uint64_t *value);

/* KNOBS if none has that name. */
enum knob tuned_knob(const char *name);
