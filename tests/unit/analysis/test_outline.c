/* A program that starts, repeats a loop of three sites with a rare detour, and ends. */
#include "check.h"

#include "analysis/outline.h"

/* As the sites were first met. */
enum {
    START,
    RECEIVE,
    DETOUR,
    WAIT,
    SEND,
    END,
    SITES
};

static struct site sites[SITES] = {
    [START] = {.count = 1},  [RECEIVE] = {.count = 100}, [DETOUR] = {.count = 2},
    [WAIT] = {.count = 100}, [SEND] = {.count = 100},    [END] = {.count = 1, .time_s = 2},
};
static struct computation computations[] = {
    {WAIT, RECEIVE, 99, 8}, {START, RECEIVE, 1}, {RECEIVE, DETOUR, 2}, {DETOUR, SEND, 2},
    {RECEIVE, SEND, 98},    {SEND, WAIT, 100},   {WAIT, END, 1},
};
static const struct study STUDY = {.sites = {sites, SITES},
                                   .computations = {computations, COUNT_OF(computations)}};

TEST(test_sites_follow_their_usual_predecessor)
{
    struct outline outline = outline_trace(&STUDY, 100);
    const size_t expected[] = {START, RECEIVE, SEND, WAIT, END, DETOUR};
    assert_int_equal(outline.sites.count, SITES);
    assert_memory_equal(outline.sites.items, expected, sizeof expected);
    assert_int_equal(outline.computations.count, COUNT_OF(computations));
    outline_free(&outline);
}

TEST(test_a_cheap_step_of_the_main_loop_is_kept_before_rare_ones)
{
    struct outline outline = outline_trace(&STUDY, 4);
    const size_t expected[] = {RECEIVE, SEND, WAIT, END};
    assert_int_equal(outline.sites.count, COUNT_OF(expected));
    assert_memory_equal(outline.sites.items, expected, sizeof expected);
    assert_int_equal(outline.computations.count, 4);
    outline_free(&outline);
}

TEST(test_what_is_left_out_is_accounted_for)
{
    struct outline outline = outline_trace(&STUDY, 2);
    assert_near(outline.whole_s, 10, 0);
    assert_near(outline.shown_s, 8, 0);
    outline_free(&outline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sites_follow_their_usual_predecessor),
        cmocka_unit_test(test_a_cheap_step_of_the_main_loop_is_kept_before_rare_ones),
        cmocka_unit_test(test_what_is_left_out_is_accounted_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
