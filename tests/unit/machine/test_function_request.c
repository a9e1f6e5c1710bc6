#include "machine/function_request.h"

#include "check.h"

#include <stdio.h>
#include <string.h>

static void expect(const char *text, const char *pattern, const char *events)
{
    struct function_request request;
    struct error error;
    assert_true(function_request_parse(text, strlen(text), &request, &error));
    assert_string_equal(request.pattern, pattern);
    assert_string_equal(request.events, events);
}

TEST(events_follow_the_first_equals_sign_that_is_no_operators)
{
    expect("solve", "solve", "");
    expect(" solve = cycles , page-faults,cycles\r", "solve", "cycles,page-faults");
    expect("solve@libm*=cpu/event=1,umask=2/,cycles", "solve@libm*", "cpu/event=1,umask=2/,cycles");
    expect("Grid<1, 2>::at=cycles", "Grid<1, 2>::at", "cycles");
    expect("A::operator=", "A::operator=", "");
    expect("A::operator==", "A::operator==", "");
    expect("A::operator==cycles", "A::operator=", "cycles");
    expect("A::operator+==cycles", "A::operator+=", "cycles");
    expect("apply_operator=cycles", "apply_operator", "cycles");
}

TEST(a_list_of_events_is_a_set_in_order_of_arrival)
{
    static const char *const NAMES[] = {"a", "ab", "b", "cpu/x=1,y=2/", "a:u"};
    enum {
        COUNT = sizeof NAMES / sizeof *NAMES
    };
    char names[REQUEST_SIZE] = "";
    size_t order[COUNT], held = 0;
    uint64_t seed = 7;
    for (int step = 0; step < 2000; step++) {
        size_t name = random_below(&seed, COUNT), place = 0;
        bool removes = random_below(&seed, 2);
        assert_true(event_names_change(names, NAMES[name], removes));
        while (place < held && order[place] != name)
            place++;
        if (removes && place < held)
            memmove(order + place, order + place + 1, (--held - place) * sizeof *order);
        else if (!removes && place == held)
            order[held++] = name;
        char expected[REQUEST_SIZE] = "";
        for (size_t i = 0; i < held; i++)
            sprintf(expected + strlen(expected), "%s%s", i ? "," : "", NAMES[order[i]]);
        assert_string_equal(names, expected);
    }
}

TEST(any_text_is_refused_with_a_reason_or_reads_the_same_again)
{
    static const char *const PIECES[] = {"f", "=", ",", "@", " ", "<", ">", "/", ";", "operator"};
    uint64_t seed = 11;
    for (int trial = 0; trial < 20000; trial++) {
        char text[128] = "";
        for (uint64_t count = random_below(&seed, 9); count--;)
            sprintf(text + strlen(text), "%s", PIECES[random_below(&seed, 10)]);
        struct function_request request;
        struct error error = {""};
        if (function_request_parse(text, strlen(text), &request, &error))
            expect(request.pattern, request.pattern, "");
        else
            assert_string_not_equal(error.message, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_follow_the_first_equals_sign_that_is_no_operators),
        cmocka_unit_test(a_list_of_events_is_a_set_in_order_of_arrival),
        cmocka_unit_test(any_text_is_refused_with_a_reason_or_reads_the_same_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
