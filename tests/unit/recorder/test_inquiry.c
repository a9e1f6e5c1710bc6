/* Which events a thread counts, tick by tick, as a simulated processor becomes slow. */
#include "check.h"
#include "recorder/inquiry.h"

#include <string.h>

enum {
    COARSE =
        COUNTER_BIT(FRONT_END_STALLS) | COUNTER_BIT(MEMORY_STALLS) | COUNTER_BIT(BRANCH_MISSES),
    USUAL = 1000000,
};

static const nanoseconds TICK = 50 * MILLISECOND;

static struct {
    struct inquiry inquiry;
    struct fragment steady, varying;
    counter_set open;
    nanoseconds now;
} thread;

/* What a stretch of ticks had on, and how many details it left. */
struct outcome {
    counter_set ever;
    size_t details;
};

static int restart(__attribute__((unused)) void **state)
{
    memset(&thread, 0, sizeof thread);
    thread.varying.row.id = 7;
    return 0;
}

/* One of two computations takes `extra` more cycles, which `stalls` counts. */
static struct outcome run(size_t ticks, uint64_t extra, enum counter stalls)
{
    struct outcome outcome = {0};
    struct inquiry *inquiry = &thread.inquiry;
    while (ticks--) {
        uint64_t counts[COUNTERS] = {USUAL, USUAL};
        inquiry_count(inquiry, &thread.steady, counts);
        counts[COUNTER_CYCLES] += extra;
        counts[stalls] += thread.open >> stalls & 1 ? extra : 0;
        inquiry_count(inquiry, &thread.varying, counts);
        thread.open = inquiry_tick(inquiry, thread.open, thread.now += TICK);
        outcome.ever |= thread.open;
        for (; inquiry->details_taken < inquiry->details_added; outcome.details++)
            assert_int_equal(inquiry->details[inquiry->details_taken++ % DETAIL_RING].fragment, 7);
    }
    return outcome;
}

static struct outcome quiet(size_t ticks)
{
    return run(ticks, 0, COUNTER_MEMORY_STALLS);
}

TEST(test_a_quiet_thread_or_one_slow_tick_turns_nothing_on)
{
    assert_int_equal(quiet(100).ever, 0);
    assert_int_equal(run(1, USUAL, COUNTER_MEMORY_STALLS).ever, 0);
    assert_int_equal(quiet(100).ever, 0);
}

TEST(test_finer_events_follow_the_factor_that_stands_out_and_are_counted_again_when_quiet)
{
    const struct {
        enum counter stalls;
        counter_set finer;
    } CASES[] = {
        {COUNTER_MEMORY_STALLS, COUNTER_BIT(FIRST_CACHE_MISSES) | COUNTER_BIT(LAST_CACHE_MISSES) |
                                    COUNTER_BIT(DATA_TLB_MISSES)},
        {COUNTER_FRONT_END_STALLS, COUNTER_BIT(CODE_CACHE_MISSES) | COUNTER_BIT(CODE_TLB_MISSES)},
        {COUNTER_DATA_TLB_MISSES /* so no coarse event rises */, 0},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        quiet(100);
        assert_int_equal(run(4, USUAL, CASES[i].stalls).ever, COARSE);
        assert_int_equal(run(20, USUAL, CASES[i].stalls).ever, COARSE | CASES[i].finer);
        assert_int_equal(quiet(20).ever, COARSE | CASES[i].finer);
        assert_int_equal(thread.open, 0);
    }
}

TEST(test_a_lasting_slowdown_is_not_counted_for_ever)
{
    quiet(10);
    assert_in_range(run(10000, USUAL, COUNTER_MEMORY_STALLS).details, 40, 60);
    assert_int_equal(thread.open, 0);
    assert_in_range(quiet(100).details, 12, 20);
}

TEST(test_a_day_of_slowdowns_leaves_few_details)
{
    size_t details = 0;
    while (thread.now < 86400 * SECOND)
        details += quiet(20).details + run(20, USUAL, COUNTER_MEMORY_STALLS).details;
    assert_in_range(details, 1000, 20000);
}

TEST(test_an_inquiry_ends_when_its_subject_no_longer_runs)
{
    quiet(10);
    assert_int_equal(run(4, USUAL, COUNTER_MEMORY_STALLS).ever, COARSE);
    for (int tick = 0; tick < 10; tick++)
        thread.open = inquiry_tick(&thread.inquiry, thread.open, thread.now += TICK);
    assert_int_equal(thread.open, 0);
}

#define inquiry_test(name) cmocka_unit_test_setup(name, restart)

int main(void)
{
    const struct CMUnitTest tests[] = {
        inquiry_test(test_a_quiet_thread_or_one_slow_tick_turns_nothing_on),
        inquiry_test(
            test_finer_events_follow_the_factor_that_stands_out_and_are_counted_again_when_quiet),
        inquiry_test(test_a_lasting_slowdown_is_not_counted_for_ever),
        inquiry_test(test_a_day_of_slowdowns_leaves_few_details),
        inquiry_test(test_an_inquiry_ends_when_its_subject_no_longer_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
