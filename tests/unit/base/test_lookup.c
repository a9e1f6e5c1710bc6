#include "base/lookup.h"

#include "check.h"

#include <stdlib.h>

TEST(test_it_agrees_with_an_array_through_any_additions_and_removals)
{
    enum {
        KEYS = 300
    };
    uint64_t seed = 1, keys[KEYS];
    void *expected[KEYS] = {0};
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = random_next(&seed);
    struct lookup lookup = {0};
    for (int step = 0; step < 3000; step++) {
        size_t chosen = random_below(&seed, KEYS), count = 0;
        expected[chosen] = random_below(&seed, 3) ? &keys[random_below(&seed, KEYS)] : NULL;
        lookup_set(&lookup, keys[chosen], expected[chosen]);
        for (size_t i = 0; i < KEYS; i++) {
            assert_ptr_equal(lookup_get(&lookup, keys[i]), expected[i]);
            count += expected[i] != NULL;
        }
        assert_int_equal(lookup.count, count);
    }
    free(lookup.entries);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_it_agrees_with_an_array_through_any_additions_and_removals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
