#include "base/array.h"
#include "base/index.h"
#include "check.h"

TEST(test_an_index_agrees_with_a_linear_search)
{
    for (unsigned shift = 0; shift < 56; shift += 5) {
        uint64_t seed = shift;
        uint64_t keys[500];
        size_t count = 0;
        struct index index = {0};
        for (size_t step = 0; step < 2000; step++) {
            uint64_t key = random_below(&seed, COUNT_OF(keys)) << shift;
            size_t expected = 0;
            while (expected < count && keys[expected] != key)
                expected++;

            size_t number = SIZE_MAX;
            assert_int_equal(index_find(&index, key, &number), expected < count);
            assert_int_equal(number, expected < count ? expected : SIZE_MAX);
            assert_int_equal(index_add(&index, key), expected);
            if (expected == count)
                keys[count++] = key;
            assert_int_equal(index.count, count);
        }
        index_free(&index);
    }
}

TEST(test_a_freed_index_is_empty)
{
    struct index index = {0};
    index_add(&index, 0);
    index_add(&index, UINT64_MAX);
    index_free(&index);
    size_t number;
    assert_false(index_find(&index, 0, &number));
    assert_int_equal(index_add(&index, UINT64_MAX), 0);
    index_free(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_index_agrees_with_a_linear_search),
        cmocka_unit_test(test_a_freed_index_is_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
