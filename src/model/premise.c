#include "model/premise.h"

enum {
    LONGEST_COUNTER_PERIOD = 192, /* that many iterations are followed one by one */
    LONGEST_PARAMETER_PERIOD = 1 << 20,
    LARGEST_RECIPROCAL = 1024, /* of the divisors that are seen through a multiplication */
    SLOW_DRIFT = 1 << 20,      /* steps for which a quotient stays the same */
    FAST_DRIFT = 64,
};

void premise_add(struct reasoning *reasoning, poly not_negative)
{
    if (!not_negative || !not_negative->variables || poly_has(not_negative, FAR))
        return;
    wide content = poly_content(not_negative), constant = poly_offset(not_negative);
    poly varying = poly_plus(not_negative, -constant);
    if (content != 1) {
        varying = poly_scale(varying, 1, content);
        constant = wide_floor(constant, content);
    }
    for (size_t i = reasoning->premises.count; i--;) {
        struct premise *premise = &reasoning->premises.items[i];
        if (premise->varying == varying) {
            premise->constant = constant < premise->constant ? constant : premise->constant;
            return;
        }
    }
    *ARRAY_ADD(&reasoning->premises) = (struct premise){varying, constant};
}

bool premise_is_negative(struct reasoning *reasoning, poly a)
{
    if (poly_has(a, FAR))
        return poly_far(a) < 0;
    bool negative = poly_sample(a) < 0;
    if (!poly_is_constant(a))
        premise_add(reasoning, negative ? poly_subtract(poly_constant(-1), a) : a);
    return negative;
}

/* Whether its remainder alone shows that `a` is never zero. */
static bool misses_zero(poly a)
{
    return poly_has(a, FAR) || (a && a->variables && poly_offset(a) % poly_content(a));
}

bool premise_is_zero(struct reasoning *reasoning, poly a)
{
    return !misses_zero(a) && !premise_is_negative(reasoning, a) &&
           premise_is_negative(reasoning, poly_plus(a, -1));
}

wide premise_pin(struct reasoning *reasoning, poly a)
{
    premise_is_zero(reasoning, poly_plus(a, -poly_sample(a)));
    return poly_sample(a);
}

static wide nearest(wide a, wide divisor)
{
    return wide_floor(a + divisor / 2, divisor);
}

/*
 * After how many steps a term has grown by a multiple of the divisor, or 0. Coming very close is
 * enough, since compilers divide by 3 with a multiplication by just over 2^32 / 3.
 */
static wide period_of(wide coefficient, wide divisor)
{
    if (divisor < SLOW_DRIFT)
        return divisor / wide_gcd(coefficient, divisor);
    coefficient %= divisor;
    for (wide steps = 1; steps <= LARGEST_RECIPROCAL; steps++) {
        wide grown = coefficient * steps;
        if (wide_abs(grown - nearest(grown, divisor) * divisor) <= divisor / SLOW_DRIFT)
            return steps;
    }
    return 0;
}

static unsigned innermost(monomial powers)
{
    unsigned variable = FAR;
    while (!power_of(powers, variable))
        variable--;
    return variable;
}

static bool lengthen(struct reasoning *reasoning, unsigned variable, wide factor)
{
    wide longest = variable < FIRST_COUNTER ? LONGEST_PARAMETER_PERIOD : LONGEST_COUNTER_PERIOD;
    if (!factor || factor * reasoning->periods[variable] > longest)
        return false;
    if (!reasoning->has_grown) {
        reasoning->periods[variable] *= (unsigned)factor;
        reasoning->has_grown = true;
        reasoning->grown = variable;
    }
    return true;
}

/* Adjusts a guess by a constant, so that it is the quotient at the sample. */
static poly settle(struct reasoning *reasoning, poly a, poly divisor, poly guess)
{
    poly rest = poly_subtract(a, poly_multiply(guess, divisor));
    wide more = wide_floor(poly_sample(rest), poly_sample(divisor));
    rest = poly_subtract(rest, poly_scale(divisor, more, 1));
    premise_add(reasoning, rest);
    premise_add(reasoning, poly_plus(poly_subtract(divisor, rest), -1));
    return rest ? poly_plus(guess, more) : NULL;
}

poly premise_floor(struct reasoning *reasoning, poly a, wide divisor)
{
    if (!a || divisor == 1)
        return a;
    if (!a->variables)
        return poly_constant(wide_floor(poly_offset(a), divisor));
    poly guess = poly_constant(0);
    for (const struct term *term = a->terms; term < a->terms + a->count && term->powers; term++) {
        unsigned variable = innermost(term->powers);
        wide period = period_of(term->coefficient, divisor);
        wide whole = nearest(term->coefficient, divisor);
        if (variable == FAR || (period != 1 && lengthen(reasoning, variable, period)))
            return NULL;
        if (variable >= FIRST_COUNTER &&
            wide_abs(term->coefficient - whole * divisor) > divisor / FAST_DRIFT)
            return NULL;
        guess = poly_add(guess, poly_term(term->powers, whole));
    }
    return settle(reasoning, a, poly_constant(divisor), guess);
}

static bool divides(struct term part, struct term whole)
{
    for (unsigned variable = 0; variable < VARIABLES; variable++)
        if (power_of(part.powers, variable) > power_of(whole.powers, variable))
            return false;
    return whole.coefficient % part.coefficient == 0;
}

poly premise_quotient(struct reasoning *reasoning, poly a, poly divisor)
{
    if (!a || !divisor || poly_has(a, FAR) || poly_has(divisor, FAR))
        return NULL;
    if (!divisor->variables)
        return premise_floor(reasoning, a, poly_offset(divisor));
    wide common = wide_gcd(poly_content(divisor), poly_offset(divisor));
    divisor = poly_scale(divisor, 1, common);
    struct term lead = divisor->terms[0];
    poly guess = poly_constant(0), rest = a;
    for (size_t i = 0; rest && i < rest->count;) {
        struct term term = rest->terms[i];
        if (!divides(lead, term)) {
            i++;
            continue;
        }
        poly part = poly_term(term.powers - lead.powers, term.coefficient / lead.coefficient);
        guess = poly_add(guess, part);
        rest = poly_subtract(rest, poly_multiply(part, divisor));
    }
    return premise_floor(reasoning, settle(reasoning, a, divisor, guess), common);
}

/*
 * The part of a premise that is linear in the counter, which is enough if the higher powers only
 * add to it. Null if they do not.
 */
static poly linear_part(struct reasoning *reasoning, struct premise premise, unsigned counter)
{
    poly whole = poly_plus(premise.varying, premise.constant);
    poly linear =
        poly_add(poly_coefficient(whole, counter, 0),
                 poly_multiply(poly_coefficient(whole, counter, 1), poly_variable(counter)));
    for (unsigned power = 2; linear != whole && power <= HIGHEST_POWER; power++)
        if (premise_is_negative(reasoning, poly_coefficient(whole, counter, power)))
            return NULL;
    return linear;
}

poly premise_horizon(struct reasoning *reasoning, const premise_list *inner, unsigned counter)
{
    poly room = NULL, pace = NULL;
    wide least = 0;
    FOR_EACH (premise, inner) {
        poly linear = linear_part(reasoning, *premise, counter);
        poly start = linear ? poly_coefficient(linear, counter, 0) : poly_constant(0);
        poly fall =
            linear ? poly_scale(poly_coefficient(linear, counter, 1), -1, 1) : poly_constant(1);
        if (poly_sample(fall) > 0 && (!room || poly_sample(start) / poly_sample(fall) < least)) {
            room = start;
            pace = fall;
            least = poly_sample(start) / poly_sample(fall);
        }
    }
    if (!room)
        return NULL;
    poly last = premise_quotient(reasoning, room, pace);
    last = last ? last : poly_constant(least);
    premise_add(reasoning, last);
    FOR_EACH (premise, inner) {
        poly whole = poly_plus(premise->varying, premise->constant);
        premise_add(reasoning, poly_coefficient(whole, counter, 0));
        premise_add(reasoning,
                    poly_substitute(linear_part(reasoning, *premise, counter), counter, last));
    }
    return last;
}
