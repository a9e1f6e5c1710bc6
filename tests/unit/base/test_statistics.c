#include "base/statistics.h"
#include "check.h"

#include <math.h>
#include <stdlib.h>

enum {
    TRIALS = 500
};

TEST(test_a_quantile_has_that_share_of_the_weight_at_or_below_it_and_less_below)
{
    for (uint64_t trial = 0, seed = 1; trial < TRIALS; trial++) {
        sample_list samples = {0};
        for (uint64_t left = 1 + random_below(&seed, trial % 5 ? 40 : 9000); left; left--)
            samples_add(&samples, (double)random_below(&seed, trial % 2 ? 20 : 5000),
                        (double)(1 + random_below(&seed, 9)));
        double share = random_between(&seed, 0.01, 1);
        double quantile = samples_quantile(&samples, share);
        double all = 0, below = 0, at = 0;
        FOR_EACH (sample, &samples) {
            all += sample->weight;
            below += sample->value < quantile ? sample->weight : 0;
            at += sample->value == quantile ? sample->weight : 0;
        }
        assert_true(below < share * all && below + at >= share * all);
        free(samples.items);
    }
}

TEST(test_samples_without_weight_or_value_are_left_out)
{
    sample_list samples = {0};
    samples_add(&samples, 1, 0);
    samples_add(&samples, NAN, 1);
    samples_add(&samples, INFINITY, 1);
    assert_true(isnan(samples_quantile(&samples, 0.5)));
    samples_add(&samples, 2, 3);
    samples_add(&samples, 6, 1);
    samples_add(&samples, 100, 1);
    assert_near(samples_mean_below(&samples, 6), 3, 0);
    assert_true(isnan(samples_mean_below(&samples, 1)));
    free(samples.items);
}

static struct interval whole_interval(uint64_t *seed)
{
    double start = (double)random_below(seed, 20);
    return (struct interval){start, start + (double)(1 + random_below(seed, 20))};
}

TEST(test_likeness_is_the_shared_seconds_over_the_covered_ones)
{
    for (uint64_t trial = 0, seed = 2; trial < TRIALS; trial++) {
        struct interval a = whole_interval(&seed), b = whole_interval(&seed);
        double both = 0, either = 0;
        for (int second = 0; second < 40; second++) {
            int in = (second >= a.start && second < a.end) + (second >= b.start && second < b.end);
            both += in == 2;
            either += in > 0;
        }
        assert_near(interval_overlap(a, b), both, 0);
        assert_near(interval_likeness(a, b), both / either, 1e-12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            test_a_quantile_has_that_share_of_the_weight_at_or_below_it_and_less_below),
        cmocka_unit_test(test_samples_without_weight_or_value_are_left_out),
        cmocka_unit_test(test_likeness_is_the_shared_seconds_over_the_covered_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
