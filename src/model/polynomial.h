/*
 * Polynomials with rational coefficients. Each exists once, so equal ones are the same pointer, and
 * all last until `poly_forget`. Null stands for one that grew too large, and every operation passes
 * it on. Not for several threads.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef __int128 wide;
typedef unsigned __int128 monomial; /* four bits of power for each variable */

enum {
    MOST_PARAMETERS = 20,            /* variables from 0 */
    FIRST_COUNTER = MOST_PARAMETERS, /* one for each loop being summed, from the outside in */
    FAR = 31,                        /* the distance between two arrays, larger than all else */
    VARIABLES,
    HIGHEST_POWER = 7,
};

struct term {
    monomial powers;
    wide coefficient;
};

typedef const struct polynomial {
    wide denominator, sample;
    uint64_t sample_epoch;
    uint32_t variables; /* a bit for each that occurs */
    uint32_t count;
    struct term terms[]; /* by falling `powers`, so a constant is last */
} * poly;

static const uint32_t COUNTERS = (1U << FAR) - (1U << FIRST_COUNTER);

static inline unsigned power_of(monomial powers, unsigned variable)
{
    return (unsigned)(powers >> 4 * variable) & 15;
}

static inline bool poly_has(poly p, unsigned variable)
{
    return p && p->variables >> variable & 1;
}

static inline bool poly_is_constant(poly p)
{
    return p && !p->variables;
}

static inline wide wide_abs(wide a)
{
    return a < 0 ? -a : a;
}

wide wide_gcd(wide a, wide b);
wide wide_floor(wide a, wide positive);

poly poly_constant(wide value);
poly poly_variable(unsigned variable);
poly poly_term(monomial powers, wide coefficient);
poly poly_add(poly a, poly b);
poly poly_subtract(poly a, poly b);
poly poly_multiply(poly a, poly b);
poly poly_plus(poly a, wide constant);
poly poly_scale(poly a, wide numerator, wide denominator);

/* With each coefficient reduced to a signed number of so many bits. */
poly poly_modulo(poly a, unsigned bits);

/* What multiplies that power of the variable. */
poly poly_coefficient(poly a, unsigned variable, unsigned power);
poly poly_substitute(poly a, unsigned variable, poly value);

/* The sum over the variable from 0 to `last`. */
poly poly_sum(poly a, unsigned variable, poly last);

/* The numerator of the constant term, and the greatest divisor of the others. */
wide poly_offset(poly a);
wide poly_content(poly a);

/* The sample is the point at which the program is followed. Counters and FAR are 0 there. */
void poly_set_sample(unsigned variable, wide value);
wide poly_sample(poly a);
wide poly_far(poly a); /* the coefficient of FAR */

void poly_forget(void);
