#include "base/array.h"
#include "base/cpu_list.h"
#include "check.h"

#include <stdio.h>

TEST(test_any_list_of_ranges_gives_its_set)
{
    for (uint64_t trial = 0, seed = 1; trial < 500; trial++) {
        cpu_set_t expected = {0}, parsed;
        char text[256];
        size_t length = 0;
        for (uint64_t left = 1 + random_below(&seed, 8); left--;) {
            size_t first = random_below(&seed, 1000), last = first + random_below(&seed, 3) * 7;
            length += (size_t)snprintf(text + length, sizeof text - length, "%zu", first);
            if (last > first)
                length += (size_t)snprintf(text + length, sizeof text - length, "-%zu", last);
            text[length++] = left ? ',' : trial % 2 ? '\n' : '\0';
            for (size_t cpu = first; cpu <= last; cpu++)
                CPU_SET(cpu, &expected);
        }
        text[length] = '\0';
        assert_true(cpu_list_parse(text, &parsed));
        assert_true(CPU_EQUAL(&expected, &parsed));
    }
}

TEST(test_what_is_no_list_is_refused)
{
    static const char *const BAD[] = {"", "x", "-1", "1-", "3-1", "1,", "1,,2", "1 2", "3-1,4"};
    cpu_set_t set;
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        if (cpu_list_parse(BAD[i], &set))
            fail_msg("took \"%s\"", BAD[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_list_of_ranges_gives_its_set),
        cmocka_unit_test(test_what_is_no_list_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
