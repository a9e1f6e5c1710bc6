#include "model/polynomial.h"

#include "base/array.h"
#include "base/lookup.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_TERMS = 512
};

static const wide LARGEST = (wide)1 << 125;

static struct lookup known;
static wide samples[VARIABLES];
static uint64_t epoch = 1;

wide wide_gcd(wide a, wide b)
{
    for (a = wide_abs(a), b = wide_abs(b); b;) {
        wide rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

wide wide_floor(wide a, wide positive)
{
    return a / positive - (a % positive < 0);
}

static bool multiply(wide a, wide b, wide *product)
{
    if (a == (int64_t)a && b == (int64_t)b)
        *product = a * b;
    else if (__builtin_mul_overflow(a, b, product))
        return false;
    return *product<LARGEST && * product> - LARGEST;
}

static uint64_t stir(uint64_t hash, monomial word)
{
    monomial product =
        (monomial)(hash ^ (uint64_t)word ^ (uint64_t)(word >> 64) * 0x2545F4914F6CDD1D) *
        0x9E3779B97F4A7C15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The terms are in order, and none is zero. */
static poly intern(struct term *terms, size_t count, wide denominator)
{
    wide common = denominator;
    for (size_t i = 0; i < count && common != 1; i++)
        common = wide_gcd(common, terms[i].coefficient);
    if (common != 1) {
        denominator /= common;
        for (size_t i = 0; i < count; i++)
            terms[i].coefficient /= common;
    }
    uint64_t key = stir(0x1234567, (monomial)denominator);
    monomial all = 0;
    for (size_t i = 0; i < count; i++) {
        key = stir(stir(key, terms[i].powers), (monomial)terms[i].coefficient);
        all |= terms[i].powers;
    }
    struct polynomial *found;
    for (; (found = lookup_get(&known, key)); key++)
        if (found->count == count && found->denominator == denominator &&
            !memcmp(found->terms, terms, count * sizeof *terms))
            return found;
    uint32_t variables = 0;
    for (unsigned variable = 0; all; variable++, all >>= 4) {
        if ((all & 15) > HIGHEST_POWER)
            return NULL;
        variables |= (uint32_t)((all & 15) != 0) << variable;
    }
    found = memory_resize(NULL, 1, sizeof *found + count * sizeof *terms);
    *found = (struct polynomial){denominator, .variables = variables, .count = (uint32_t)count};
    memcpy(found->terms, terms, count * sizeof *terms);
    lookup_set(&known, key, found);
    return found;
}

poly poly_term(monomial powers, wide coefficient)
{
    return intern(&(struct term){powers, coefficient}, coefficient != 0, 1);
}

poly poly_constant(wide value)
{
    return poly_term(0, value);
}

poly poly_variable(unsigned variable)
{
    return poly_term((monomial)1 << 4 * variable, 1);
}

/* a + b * factor / divisor */
static poly combine(poly a, poly b, struct term factor, wide divisor)
{
    wide under, denominator = 1, left = 1, right = factor.coefficient;
    if (!a || !b || a->count + b->count > MOST_TERMS || !multiply(b->denominator, divisor, &under))
        return NULL;
    if (under != 1 || a->denominator != 1) {
        wide common = wide_gcd(a->denominator, under);
        left = under / common;
        if (!multiply(a->denominator, left, &denominator) ||
            !multiply(right, a->denominator / common, &right))
            return NULL;
    }
    struct term terms[MOST_TERMS];
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        monomial powers = j < b->count ? b->terms[j].powers + factor.powers : 0;
        int order = i == a->count ? -1 : j == b->count ? 1 : ORDER(a->terms[i].powers, powers);
        wide one = 0, other = 0;
        powers = order > 0 ? a->terms[i].powers : powers;
        if ((order >= 0 && !multiply(a->terms[i++].coefficient, left, &one)) ||
            (order <= 0 && !multiply(b->terms[j++].coefficient, right, &other)))
            return NULL;
        if (one + other)
            terms[count++] = (struct term){powers, one + other};
    }
    return intern(terms, count, denominator);
}

poly poly_add(poly a, poly b)
{
    return b && !b->count ? a : combine(a, b, (struct term){0, 1}, 1);
}

poly poly_subtract(poly a, poly b)
{
    return combine(a, b, (struct term){0, -1}, 1);
}

poly poly_plus(poly a, wide constant)
{
    return constant ? poly_add(a, poly_constant(constant)) : a;
}

poly poly_scale(poly a, wide numerator, wide denominator)
{
    return combine(poly_constant(0), a, (struct term){0, denominator < 0 ? -numerator : numerator},
                   wide_abs(denominator));
}

poly poly_multiply(poly a, poly b)
{
    poly product = a && b ? poly_constant(0) : NULL;
    for (size_t i = 0; product && i < b->count; i++)
        product = combine(product, a, b->terms[i], b->denominator);
    return product;
}

poly poly_modulo(poly a, unsigned bits)
{
    if (!a)
        return NULL;
    struct term terms[MOST_TERMS];
    size_t count = 0;
    bool changed = false;
    for (const struct term *term = a->terms; term < a->terms + a->count; term++) {
        wide reduced = (wide)((monomial)term->coefficient << (128 - bits)) >> (128 - bits);
        changed |= reduced != term->coefficient;
        if (reduced)
            terms[count++] = (struct term){term->powers, reduced};
    }
    return changed ? intern(terms, count, a->denominator) : a;
}

poly poly_coefficient(poly a, unsigned variable, unsigned power)
{
    if (!a || (!power && !poly_has(a, variable)))
        return a;
    struct term terms[MOST_TERMS];
    size_t count = 0;
    for (const struct term *term = a->terms; term < a->terms + a->count; term++)
        if (power_of(term->powers, variable) == power)
            terms[count++] =
                (struct term){term->powers - ((monomial)power << 4 * variable), term->coefficient};
    return intern(terms, count, a->denominator);
}

static unsigned degree(poly a, unsigned variable)
{
    unsigned highest = 0;
    for (size_t i = 0; a && i < a->count; i++)
        if (power_of(a->terms[i].powers, variable) > highest)
            highest = power_of(a->terms[i].powers, variable);
    return highest;
}

poly poly_substitute(poly a, unsigned variable, poly value)
{
    if (!poly_has(a, variable))
        return a;
    unsigned power = degree(a, variable);
    poly result = poly_coefficient(a, variable, power);
    while (power--)
        result = poly_add(poly_multiply(result, value), poly_coefficient(a, variable, power));
    return result;
}

/* With S(k) the sum of t^k for t below N: N^(k+1) is the sum of C(k+1, j) S(j) for j up to k. */
poly poly_sum(poly a, unsigned variable, poly last)
{
    poly sums[HIGHEST_POWER + 1], count = poly_plus(last, 1), raised = count;
    poly total = poly_constant(0);
    for (unsigned k = 0, highest = degree(a, variable); k <= highest; k++) {
        raised = k ? poly_multiply(raised, count) : raised;
        poly rest = raised;
        wide binomial = 1;
        for (unsigned j = 0; j < k; j++) {
            rest = poly_subtract(rest, poly_scale(sums[j], binomial, 1));
            binomial = binomial * (k + 1 - j) / (j + 1);
        }
        sums[k] = k ? poly_scale(rest, 1, k + 1) : rest;
        total = poly_add(total, poly_multiply(poly_coefficient(a, variable, k), sums[k]));
    }
    return total;
}

wide poly_offset(poly a)
{
    return a->count && !a->terms[a->count - 1].powers ? a->terms[a->count - 1].coefficient : 0;
}

wide poly_content(poly a)
{
    wide content = 0;
    for (size_t i = 0; i < a->count && a->terms[i].powers; i++)
        content = wide_gcd(content, a->terms[i].coefficient);
    return content;
}

wide poly_far(poly a)
{
    return poly_has(a, FAR) ? a->terms[0].coefficient : 0;
}

void poly_set_sample(unsigned variable, wide value)
{
    samples[variable] = value;
    epoch++;
}

static wide saturated(wide value)
{
    return value > LARGEST ? LARGEST : value < -LARGEST ? -LARGEST : value;
}

wide poly_sample(poly a)
{
    if (!a)
        return 0;
    if (a->sample_epoch == epoch)
        return a->sample;
    wide total = 0;
    for (const struct term *term = a->terms; term < a->terms + a->count; term++) {
        wide value = term->powers >> 4 * FIRST_COUNTER ? 0 : term->coefficient, product;
        for (unsigned variable = 0; value && term->powers >> 4 * variable; variable++)
            for (unsigned power = power_of(term->powers, variable); power; power--)
                value = multiply(value, samples[variable], &product) ? product
                        : (value < 0) != (samples[variable] < 0)     ? -LARGEST
                                                                     : LARGEST;
        total = saturated(total + value);
    }
    struct polynomial *cache = (struct polynomial *)a;
    cache->sample_epoch = epoch;
    return cache->sample = total / a->denominator;
}

void poly_forget(void)
{
    for (size_t i = 0; i < known.capacity; i++)
        free(known.entries[i].value);
    free(known.entries);
    known = (struct lookup){0};
}
