#include "base/regression.h"
#include "check.h"

#include <math.h>

enum {
    COUNT = 24,
    TRIALS = 400
};

static void draw(uint64_t *seed, const double *slopes, double noise, struct observation *drawn)
{
    for (size_t n = 0; n < COUNT; n++) {
        drawn[n].y = 5 + random_between(seed, -noise, noise);
        for (size_t i = 0; i < MOST_REGRESSORS; i++) {
            drawn[n].x[i] = random_between(seed, 0, 1);
            drawn[n].y += slopes[i] * drawn[n].x[i];
        }
    }
}

TEST(test_planted_slopes_are_found)
{
    for (uint64_t trial = 0, seed = 1; trial < TRIALS; trial++) {
        double planted[MOST_REGRESSORS], found[MOST_REGRESSORS];
        for (size_t i = 0; i < MOST_REGRESSORS; i++)
            planted[i] = random_below(&seed, 2) ? random_between(&seed, 1, 100) : 0;
        struct observation observations[COUNT];
        draw(&seed, planted, 0.01, observations);
        regression_fit(observations, COUNT, found);
        for (size_t i = 0; i < MOST_REGRESSORS; i++)
            assert_near(found[i], planted[i], 0.03);
    }
}

/* Half of the 5% are negative, and dropped. */
TEST(test_noise_passes_for_a_slope_as_rarely_as_the_level_says)
{
    const double none[MOST_REGRESSORS] = {0};
    double passed = 0;
    for (uint64_t trial = 0, seed = 2; trial < (uint64_t)TRIALS * 10; trial++) {
        struct observation observations[COUNT];
        double found[MOST_REGRESSORS];
        draw(&seed, none, 1, observations);
        regression_fit(observations, COUNT, found);
        for (size_t i = 0; i < MOST_REGRESSORS; i++)
            passed += found[i] != 0;
    }
    assert_near(passed / (TRIALS * 10 * MOST_REGRESSORS), 0.025, 0.008);
}

TEST(test_a_copied_or_constant_regressor_gets_no_slope)
{
    uint64_t seed = 3;
    struct observation observations[COUNT];
    draw(&seed, (double[MOST_REGRESSORS]){4}, 0, observations);
    for (size_t n = 0; n < COUNT; n++) {
        observations[n].x[1] = 2 * observations[n].x[0];
        observations[n].x[2] = 7;
    }
    double found[MOST_REGRESSORS];
    regression_fit(observations, COUNT, found);
    assert_near(found[0], 4, 1e-6);
    assert_near(fabs(found[1]) + fabs(found[2]), 0, 0);
}

TEST(test_too_few_observations_prove_nothing)
{
    uint64_t seed = 4;
    struct observation observations[COUNT];
    draw(&seed, (double[MOST_REGRESSORS]){4}, 0, observations);
    for (size_t count = 0; count <= 4; count++) {
        double found[MOST_REGRESSORS];
        regression_fit(observations, count, found);
        assert_near(found[0], 0, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_planted_slopes_are_found),
        cmocka_unit_test(test_noise_passes_for_a_slope_as_rarely_as_the_level_says),
        cmocka_unit_test(test_a_copied_or_constant_regressor_gets_no_slope),
        cmocka_unit_test(test_too_few_observations_prove_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
