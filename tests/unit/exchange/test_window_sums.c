#include "check.h"
#include "exchange/window_sums.h"

#include <stdlib.h>

enum {
    LANES = 40
};

/* Returns the end of the lane, and adds its time in MPI to `*communicating`. */
static nanoseconds add_lane(struct window_sums *sums, uint64_t lane, uint64_t *seed,
                            nanoseconds *communicating)
{
    nanoseconds now = SECOND + lane * random_below(seed, SECOND);
    window_sums_begin_lane(sums, lane, now);
    for (uint32_t i = 0; i < 600; i++) {
        nanoseconds time = random_below(seed, 1000 * SECOND >> random_below(seed, 30));
        window_sums_add(sums, i % 4, i % 2 ? CALL_WAIT : CALL_NONE, now, now + time);
        *communicating += i % 2 ? time : 0;
        now += time;
    }
    window_sums_end_lane(sums);
    return now;
}

TEST(test_the_windows_of_hours_are_few_and_leave_no_gap_and_hold_all_time_in_calls)
{
    struct window_sums sums = {0};
    uint64_t seed = 1, windows = 0, blocks = 0, meetings = 0;
    nanoseconds end = 0, communicating = 0, found = 0, reached = SECOND;
    for (uint64_t lane = 0; lane < LANES; lane++)
        end = greater(end, add_lane(&sums, lane, &seed, &communicating));
    struct tables tables = {0};
    for (nanoseconds start; window_sums_take(&sums, end, &tables, &start); blocks++) {
        assert_int_equal(start, reached);
        size_t activities = 0, usages = 0;
        FOR_EACH (window, &tables.window) {
            for (uint64_t left = window->activities; left; left--) {
                const struct activity_row *activity = &tables.activity.items[activities++];
                assert_in_range(activity->communication_us, 0, window->length_us);
                found += activity->communication_us * MICROSECOND;
                meetings += activity->meetings;
                usages += activity->usages;
            }
            reached += window->length_us * MICROSECOND;
            windows++;
        }
        assert_int_equal(activities, tables.activity.count);
        assert_int_equal(usages, tables.usage.count);
    }
    assert_in_range(reached, end - MICROSECOND, end);
    assert_true(end > SECOND * 4 * 3600 && windows < 6000 && blocks > 1);
    assert_int_equal(meetings, LANES * 300);
    assert_in_range(found, communicating - meetings * 2 * MICROSECOND, communicating);
    window_sums_free(&sums);
    free(tables.window.items);
    free(tables.activity.items);
    free(tables.usage.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            test_the_windows_of_hours_are_few_and_leave_no_gap_and_hold_all_time_in_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
