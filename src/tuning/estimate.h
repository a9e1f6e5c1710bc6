/* What repeated, noisy measurements say of a setting, and whether two differ. */
#pragma once

#include "base/array.h"

#include <stdbool.h>

enum objective {
    OBJECTIVE_TIME,
    OBJECTIVE_ENERGY,
    OBJECTIVE_PRODUCT,
    OBJECTIVES
};

extern const char *const OBJECTIVE_NAMES[OBJECTIVES];

/* Of one pass. Energy is NaN if it was not measured. */
struct measure {
    double time_s, energy_j, switch_s;
};

typedef ARRAY(struct measure) measure_list;

/* With its standard error, which is 0 after one measurement. */
struct quantity {
    double value, error;
};

struct estimate {
    size_t count;
    struct quantity time_s, energy_j, switch_s;
};

/* Trimmed means, since other work on the machine makes some measurements many times too long. */
struct estimate estimate_of(const measure_list *measures);

/* With fewer measurements than show its own spread, it is at least as noisy as `like`. */
struct estimate estimate_widen(struct estimate estimate, const struct estimate *like);

/* Adds `times` independent passes. The count is that of the part that has fewest. */
void estimate_add(struct estimate *sum, const struct estimate *part, double times, bool is_first);

/* With the time that it takes to switch to its setting and back, at the same power. */
struct estimate estimate_with_switching(struct estimate estimate);

struct quantity estimate_score(const struct estimate *estimate, enum objective objective);

/* By how much `a` is less than `b` at least and at most, as far as can be told, as shares of `b`.
 */
struct margin {
    double least, most;
};

struct margin quantity_margin(struct quantity a, struct quantity b, size_t count);
