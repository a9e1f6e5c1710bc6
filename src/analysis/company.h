/* Whether other work on the host came and went with a stretch in which a thread was slow. */
#pragma once

#include "analysis/workings.h"

struct company {
    double rise;  /* in busy CPUs, over just before and after; NaN if unknown, or the job's own */
    double level; /* above which a column has that company */
};

struct company company_during(const struct workings *workings, const struct track *track,
                              struct columns columns);

/* Whether it rose by enough to count as evidence. */
bool company_came(struct company company);

bool company_is_present(const struct workings *workings, const struct track *track,
                        struct company company, size_t column);
