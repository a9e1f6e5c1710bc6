/* The values in the arrays, and the results that a kernel must leave. */
#pragma once

#include "base/error.h"
#include "bench/variant.h"

void pattern_fill(struct variant variant, const struct arrays *arrays);

/* Takes back what passes of the kernel wrote, which is quicker than filling all arrays. */
void pattern_restore(struct variant variant, const struct arrays *arrays);

/*
 * Compares each element written, and the kernel's `x`, with the formula in plain C. There is no
 * tolerance. After an even number of passes, a kernel that works in place has left no trace.
 */
bool pattern_check(struct variant variant, const struct arrays *arrays, uint64_t passes, double x,
                   struct error *error);
