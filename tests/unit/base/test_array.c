#include "base/array.h"
#include "check.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(test_an_empty_array_can_be_sorted_and_walked)
{
    ARRAY(uint64_t) array = {0};
    ARRAY_SORT(&array, ascending);
    FOR_EACH (item, &array)
        fail();
    assert_int_equal(array.count, 0);
}

TEST(test_items_start_zeroed_and_survive_growth)
{
    ARRAY(uint64_t) array = {0};
    for (size_t round = 0; round < 2; round++) { /* the second reuses dirty memory */
        array.count = 0;
        uint64_t seed = round;
        for (size_t i = 0; i < 10000; i++) {
            uint64_t *item = ARRAY_ADD(&array);
            assert_int_equal(*item, 0);
            *item = random_next(&seed);
        }
        seed = round;
        FOR_EACH (item, &array)
            assert_int_equal(*item, random_next(&seed));
        assert_int_equal(array.count, 10000);
    }
    free(array.items);
}

TEST(test_sorting_agrees_with_counting)
{
    uint64_t seed = 1;
    for (size_t count = 1; count < 200; count++) {
        ARRAY(uint64_t) array = {0};
        size_t tally[16] = {0};
        for (size_t i = 0; i < count; i++) {
            uint64_t digit = random_below(&seed, COUNT_OF(tally));
            *ARRAY_ADD(&array) = digit << 60; /* a comparison by subtraction would overflow */
            tally[digit]++;
        }
        ARRAY_SORT(&array, ascending);
        size_t next = 0;
        for (uint64_t digit = 0; digit < COUNT_OF(tally); digit++)
            for (size_t i = 0; i < tally[digit]; i++)
                assert_int_equal(array.items[next++], digit << 60);
        free(array.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_empty_array_can_be_sorted_and_walked),
        cmocka_unit_test(test_items_start_zeroed_and_survive_growth),
        cmocka_unit_test(test_sorting_agrees_with_counting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
