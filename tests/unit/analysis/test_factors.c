/* What hardware counters add to the findings. */
#include "planted.h"

TEST(test_minor_faults_in_the_same_instructions_are_paging)
{
    struct simulation job = JOB;
    job.counters = true;
    run(job, (struct plant){1 << 1, {1, 3}, {.kernel_faults = 0.4}});
    only_finding(CAUSE_PAGING);
}

TEST(test_counters_prove_more_work)
{
    struct simulation job = JOB;
    job.counters = true;
    run(job, (struct plant){1 << 1, {1, 3}, {.extra_work = 1, .foreign_cpus = 1}});
    assert_int_equal(study->findings.count, 0);
    assert_int_equal(study->changes.count, 1);
    assert_int_equal(study->changes.items[0].reason, CHANGE_MORE_WORK);
}

TEST(test_counters_prove_slow_memory_that_no_probe_sees)
{
    struct simulation job = JOB;
    job.counters = true;
    run(job, (struct plant){1 << 1, {1, 3}, {.slow_memory = 0.3, .probe_misses = 1}});
    const struct finding *finding = only_finding(CAUSE_SLOW_MEMORY);
    assert_near(finding->evidence.counted_speed, 0.7, 0.03);
    assert_near(finding->evidence.clock_speed, 1, 0.03);
}

TEST(test_excess_time_divides_top_down)
{
    struct simulation job = JOB;
    job.counters = true;
    run(job, (struct plant){1 << 1, {1, 3}, {.slow_memory = 0.3, .mispredicting = 0.1}});
    const double *factors_s = only_finding(CAUSE_SLOW_MEMORY)->factors_s;
    assert_near(factors_s[FACTOR_STALLS], 0.8, 0.05);
    assert_near(factors_s[FACTOR_MEMORY], 0.6, 0.05);
    assert_near(factors_s[FACTOR_BAD_SPECULATION], 0.2, 0.05);
    assert_near(factors_s[FACTOR_LAST_CACHE], 0.6, 0.05);
    enum factor innocent[] = {FACTOR_SUSPENSION, FACTOR_CLOCK,       FACTOR_RETIRING, FACTOR_CORE,
                              FACTOR_FRONT_END,  FACTOR_FIRST_CACHE, FACTOR_DATA_TLB};
    for (size_t i = 0; i < COUNT_OF(innocent); i++)
        assert_near(factors_s[innocent[i]], 0, 0.04);
    assert_true(isnan(factors_s[FACTOR_CODE_CACHE]));
}

TEST(test_stalls_that_are_not_on_memory_are_a_slow_cpu)
{
    struct simulation job = JOB;
    job.counters = job.no_stall_events = true;
    run(job, (struct plant){1 << 1, {1, 3}, {.mispredicting = 0.3}});
    const double *factors_s = only_finding(CAUSE_SLOW_CPU)->factors_s;
    assert_near(factors_s[FACTOR_BAD_SPECULATION], 0.6, 0.05);
    assert_true(isnan(factors_s[FACTOR_MEMORY]) && isnan(factors_s[FACTOR_CORE]));
}

TEST(test_a_lower_clock_is_no_stall)
{
    struct simulation job = JOB;
    job.counters = true;
    run(job, (struct plant){1 << 1, {1, 3}, {.slow_clock = 0.3}});
    const double *factors_s = only_finding(CAUSE_SLOW_CPU)->factors_s;
    assert_near(factors_s[FACTOR_CLOCK], 0.6, 0.05);
    assert_near(factors_s[FACTOR_STALLS], 0, 0.04);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        study_test(test_minor_faults_in_the_same_instructions_are_paging),
        study_test(test_counters_prove_more_work),
        study_test(test_counters_prove_slow_memory_that_no_probe_sees),
        study_test(test_excess_time_divides_top_down),
        study_test(test_stalls_that_are_not_on_memory_are_a_slow_cpu),
        study_test(test_a_lower_clock_is_no_stall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
