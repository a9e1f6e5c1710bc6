/*
 * Decisions about polynomials. Each is taken as it falls at the sample, and leaves a premise: an
 * inequality under which it falls the same way elsewhere. A quotient is a polynomial only within
 * one class of remainders, so it may also ask that a variable advance in longer strides.
 */
#pragma once

#include "base/array.h"
#include "model/polynomial.h"

/* varying + constant >= 0, where the coefficients of `varying` have no common divisor. */
struct premise {
    poly varying;
    wide constant;
};

typedef ARRAY(struct premise) premise_list;

struct reasoning {
    premise_list premises;
    unsigned periods[VARIABLES]; /* the stride of each variable */
    bool has_grown;              /* so all that was derived from `grown` must be done again */
    unsigned grown;
};

void premise_add(struct reasoning *reasoning, poly not_negative);

bool premise_is_negative(struct reasoning *reasoning, poly a);
bool premise_is_zero(struct reasoning *reasoning, poly a);

/* Narrows the premises to where `a` keeps its value. */
wide premise_pin(struct reasoning *reasoning, poly a);

/* Both round down, and need a positive divisor. Null if the result has no useful form. */
poly premise_floor(struct reasoning *reasoning, poly a, wide divisor);
poly premise_quotient(struct reasoning *reasoning, poly a, poly divisor);

/*
 * The last value of a counter up to which the `inner` premises hold. They are added to the
 * reasoning, without the counter. Null if nothing ends it.
 */
poly premise_horizon(struct reasoning *reasoning, const premise_list *inner, unsigned counter);
