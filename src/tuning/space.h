/* The settings that may be tried: a few levels of each knob, in every combination. */
#pragma once

#include "machine/knobs.h"

enum {
    MOST_LEVELS = 32
};

/* Level 0 is the default, with the value 0. The others fall from there. */
struct axis {
    size_t count;
    uint64_t values[MOST_LEVELS];
    uint64_t usual; /* what the default amounts to, or 0 */
};

struct space {
    struct axis of[KNOBS];
};

/* A level of each knob, a byte each. */
typedef uint32_t point;

enum {
    DEFAULT_POINT = 0
};

static inline size_t point_level(point where, enum knob knob)
{
    return where >> 8 * knob & 0xff;
}

static inline point point_with(point where, enum knob knob, size_t level)
{
    return (where & ~(0xffU << 8 * knob)) | (point)level << 8 * knob;
}

struct knob_setting space_setting(const struct space *space, point where);
size_t space_size(const struct space *space);

/* The points in some order, for numbers below the size. */
point space_point(const struct space *space, size_t number);

/* Keeps the order, and passes over a value that is there or is not below the usual one. */
void axis_add(struct axis *axis, uint64_t value);

/* Reads "1,2,4" or "1.2,2GHz". Numbers without a unit are in GHz or W. */
bool axis_parse(struct axis *axis, enum knob knob, const char *list, struct error *error);

/* Takes the usual value from this host, and its own levels if it has none. False if it cannot be
 * set. */
bool axis_fit_host(struct axis *axis, enum knob knob, const struct dials *dials);
void axis_fit_threads(struct axis *axis, uint64_t threads);
