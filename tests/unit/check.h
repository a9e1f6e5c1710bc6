/* cmocka, and the seeded random numbers of property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_near(actual, expected, tolerance)                                         \
    do {                                                                                 \
        double actual_ = (actual);                                                       \
        double expected_ = (expected);                                                   \
        if (!(actual_ >= expected_ - (tolerance) && actual_ <= expected_ + (tolerance))) \
            fail_msg("%s is %g, not %g", #actual, actual_, expected_);                   \
    } while (0)

/* A linear congruential generator, with its good high bits folded into its poor low ones. */
static inline uint64_t random_next(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ (*seed >> 32);
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}

static inline double random_between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * (double)(random_next(seed) >> 11) / 0x1p53;
}
