/* How fast one core does arithmetic that needs no memory. */
#pragma once

#include "base/error.h"

struct core_rates {
    double clock_hz;          /* from a chain of one-cycle operations, so with any turbo */
    double integer_per_s;     /* independent operations */
    double add_s, multiply_s; /* in double precision, from one result to the next that needs it */
    double fma_s;             /* likewise, or 0 on a processor without */
    double divides_per_s;     /* independent ones */
};

bool core_measure(unsigned cpu, struct core_rates *rates, struct error *error);
