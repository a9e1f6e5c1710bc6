#include "check.h"

#include "recorder/map.h"

TEST(test_an_empty_map_holds_nothing)
{
    assert_null(map_get(&(struct map){0}, 0));
}

TEST(test_a_map_agrees_with_an_array_under_random_puts)
{
    enum {
        KEYS = 5000
    };
    static uintptr_t expected[KEYS];
    struct map map = {0};
    uint64_t seed = 1;
    uint32_t distinct = 0;
    for (uintptr_t value = 1; value <= (uintptr_t)3 * KEYS; value++) {
        uint64_t which = random_below(&seed, KEYS);
        distinct += !expected[which];
        expected[which] = value;
        assert_true(map_put(&map, map_key(0, which), (void *)value));
    }
    assert_int_equal(map.count, distinct);
    for (uint64_t which = 0; which < KEYS; which++)
        assert_int_equal((uintptr_t)map_get(&map, map_key(0, which)), expected[which]);
}

TEST(test_keys_that_share_the_last_entry_wrap_around)
{
    struct map map = {0};
    for (uint64_t i = 1; i <= 100; i++)
        assert_true(map_put(&map, i << 32 | UINT32_MAX, (void *)i));
    for (uint64_t i = 1; i <= 100; i++)
        assert_int_equal((uintptr_t)map_get(&map, i << 32 | UINT32_MAX), i);
    assert_null(map_get(&map, UINT32_MAX));
}

TEST(test_pairs_of_small_numbers_have_distinct_keys)
{
    struct map map = {0};
    for (uint64_t a = 0; a < 300; a++)
        for (uint64_t b = 0; b < 300; b++)
            map_put(&map, map_key(map_key(1, a), b), &map);
    assert_int_equal(map.count, 300 * 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_empty_map_holds_nothing),
        cmocka_unit_test(test_a_map_agrees_with_an_array_under_random_puts),
        cmocka_unit_test(test_keys_that_share_the_last_entry_wrap_around),
        cmocka_unit_test(test_pairs_of_small_numbers_have_distinct_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
