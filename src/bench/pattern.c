/*
 * The values are small whole numbers, which repeat after a prime number of elements. Within a
 * period, a is mirrored with the opposite sign and the other arrays with the same, so any sum that
 * a vector's lane gathers keeps returning to zero. No operation rounds, in either precision or any
 * order, and the results can be compared for equality at the speed of memcmp.
 */
#include "bench/pattern.h"

#include "base/hash.h"
#include "base/units.h"
#include "bench/chain.h"

#include <string.h>

enum {
    PERIOD = 1021,
    LARGEST = 16,
};

union period {
    double doubles[PERIOD];
    float floats[PERIOD];
};

/* Those of a's first half are positive, so that a sum over part of a period is seldom zero. */
static double initial(int array, size_t i)
{
    size_t mirrored = lesser(i, PERIOD - i);
    double value = (double)(1 + hash_bytes(&mirrored, sizeof mirrored, (uint64_t)array) % LARGEST);
    return array ? value : i == 0 ? 0 : i == mirrored ? value : -value;
}

/* What a pass stores in element i, or adds to x for it. */
static double outcome(enum kernel kernel, size_t i, uint64_t passes)
{
    double a = initial(0, i), b = initial(1, i), c = initial(2, i), d = initial(3, i);
    switch (kernel) {
    case KERNEL_STORE:
        return FACTOR;
    case KERNEL_UPDATE:
        return passes % 2 ? -a : a;
    case KERNEL_DDOT:
        return a * b;
    case KERNEL_DAXPY:
        return passes % 2 ? b + FACTOR * a : b;
    case KERNEL_STREAM:
        return FACTOR * b + c;
    case KERNEL_TRIAD:
        return b * c + d;
    case KERNEL_PEAKFLOPS:
        return PEAK_TERMS * FACTOR * a;
    default:
        return a;
    }
}

static void set_element(union period *period, enum precision precision, size_t i, double value)
{
    if (precision == PRECISION_SINGLE)
        period->floats[i] = (float)value;
    else
        period->doubles[i] = value;
}

static double element(const void *array, enum precision precision, size_t i)
{
    return precision == PRECISION_SINGLE ? ((const float *)array)[i] : ((const double *)array)[i];
}

static void fill_array(enum precision precision, const struct arrays *arrays, int array)
{
    union period period;
    for (size_t i = 0; i < PERIOD; i++)
        set_element(&period, precision, i, initial(array, i));
    size_t step = PERIOD * precision_bytes(precision);
    for (size_t at = 0; at < arrays->bytes; at += step)
        memcpy((char *)arrays->start[array] + at, &period, lesser(step, arrays->bytes - at));
}

void pattern_fill(struct variant variant, const struct arrays *arrays)
{
    if (variant.kernel == KERNEL_LATENCY)
        chain_link(arrays);
    else
        for (int array = 0; array < KERNELS[variant.kernel].arrays; array++)
            fill_array(variant.precision, arrays, array);
}

void pattern_restore(struct variant variant, const struct arrays *arrays)
{
    if (KERNELS[variant.kernel].written != NO_ARRAY)
        fill_array(variant.precision, arrays, KERNELS[variant.kernel].written);
}

static bool check_array(struct variant variant, const struct arrays *arrays, uint64_t passes,
                        struct error *error)
{
    union period period;
    for (size_t i = 0; i < PERIOD; i++)
        set_element(&period, variant.precision, i, outcome(variant.kernel, i, passes));
    int array = KERNELS[variant.kernel].written;
    const char *start = arrays->start[array];
    size_t size = precision_bytes(variant.precision);
    for (size_t first = 0, count = arrays->bytes / size; first < count; first += PERIOD) {
        if (!memcmp(start + first * size, &period, lesser(PERIOD, count - first) * size))
            continue;
        size_t i = 0;
        while (!memcmp(start + (first + i) * size, (char *)&period + i * size, size))
            i++;
        return error_set(error, "%c[%zu] is %g, not %g", 'a' + array, first + i,
                         element(start, variant.precision, first + i),
                         element(&period, variant.precision, i));
    }
    return true;
}

static double expected_x(struct variant variant, const struct arrays *arrays, uint64_t passes)
{
    size_t count = arrays->bytes / precision_bytes(variant.precision);
    if (variant.kernel == KERNEL_LATENCY)
        return (double)chain_line_after(arrays, passes);
    if (variant.kernel == KERNEL_LOAD)
        return initial(0, (count - 1) % PERIOD);
    double sum = 0;
    for (size_t i = 0; i < count % PERIOD; i++)
        sum += outcome(variant.kernel, i, passes);
    return sum;
}

bool pattern_check(struct variant variant, const struct arrays *arrays, uint64_t passes, double x,
                   struct error *error)
{
    if (KERNELS[variant.kernel].written != NO_ARRAY)
        return check_array(variant, arrays, passes, error);
    double expected = expected_x(variant, arrays, passes);
    return x == expected || error_set(error, "the result is %.17g, not %.17g", x, expected);
}
