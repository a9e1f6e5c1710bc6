/*
 * Each term is cut into digits at fixed binary places, and the digits of each place are added as
 * integers. Only the highest places that any term has reached are kept. Which digits are dropped
 * thus follows from the set of terms, and not from their order.
 */
#include "query/exact_sum.h"

#include <math.h>

enum {
    DIGIT_BITS = 32,
    LOWEST_BIT = -1120, /* of place 0, below that of any double */
};

static int exponent_of(int64_t place)
{
    return (int)place * DIGIT_BITS + LOWEST_BIT;
}

void exact_sum_add(struct exact_sum *sum, double value)
{
    if (value == 0)
        return;
    struct exact_sum term = {(ilogb(value) - LOWEST_BIT) / DIGIT_BITS};
    double rest = ldexp(value, -exponent_of(term.top));
    for (int i = 0; i < SUM_LIMBS; i++) {
        term.limbs[i] = (int64_t)rest;
        rest = (rest - (double)term.limbs[i]) * 0x1p32;
    }
    exact_sum_merge(sum, &term);
}

static int64_t limb_at(const struct exact_sum *sum, int64_t place)
{
    return place <= sum->top && sum->top - place < SUM_LIMBS ? sum->limbs[sum->top - place] : 0;
}

void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *other)
{
    struct exact_sum both = {sum->top > other->top ? sum->top : other->top};
    for (int i = 0; i < SUM_LIMBS; i++)
        both.limbs[i] = limb_at(sum, both.top - i) + limb_at(other, both.top - i);
    *sum = both;
}

double exact_sum_value(const struct exact_sum *sum)
{
    __int128 whole = 0;
    for (int i = 0; i < SUM_LIMBS; i++)
        whole = whole * ((__int128)1 << DIGIT_BITS) + sum->limbs[i];
    return ldexp((double)whole, exponent_of(sum->top - (SUM_LIMBS - 1)));
}
