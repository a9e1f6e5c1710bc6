/*
 * A sum of doubles that does not depend on their order, so that any number of threads and tasks
 * gives the same last digit.
 */
#pragma once

#include <stdint.h>

enum {
    SUM_LIMBS = 3
};

/* Zeroed, it is 0. It takes 2^31 terms. */
struct exact_sum {
    int64_t top;              /* the place of the first limb */
    int64_t limbs[SUM_LIMBS]; /* sums of 32-bit digits, which never carry into each other */
};

/* `value` is finite. What lies 64 bits below the largest term may be dropped. */
void exact_sum_add(struct exact_sum *sum, double value);
void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *other);
double exact_sum_value(const struct exact_sum *sum);
