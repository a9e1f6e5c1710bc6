#include "base/hash.h"
#include "check.h"

#include <string.h>

TEST(test_the_hash_is_xxh64)
{
    const char *longer_than_a_stripe = "Nobody inspects the spammish repetition";
    assert_int_equal(hash_bytes("", 0, 0), 0xef46db3751d8e999U);
    assert_int_equal(hash_bytes("a", 1, 0), 0xd24ec4f1a98c6e5bU);
    assert_int_equal(hash_bytes("abc", 3, 0), 0x44bc2cf5ad770999U);
    assert_int_equal(hash_bytes(longer_than_a_stripe, strlen(longer_than_a_stripe), 0),
                     0xfbcea83c8a378bf1U);
    assert_int_equal(hash_bytes("xxhash", 6, 20141025), 0xb559b98d844e0635U);
}

TEST(test_a_text_is_hashed_with_its_end)
{
    assert_int_equal(hash_text("abc", 7), hash_bytes("abc", 4, 7));
    assert_int_not_equal(hash_text("c", hash_text("ab", 0)), hash_text("bc", hash_text("a", 0)));
}

TEST(test_every_bit_counts)
{
    uint64_t seed = 1;
    uint8_t bytes[100];
    for (size_t size = 1; size <= sizeof bytes; size++) {
        bytes[size - 1] = (uint8_t)random_next(&seed);
        for (size_t bit = 0; bit < 8 * size; bit++) {
            uint64_t before = hash_bytes(bytes, size, 0);
            bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
            assert_int_not_equal(hash_bytes(bytes, size, 0), before);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_hash_is_xxh64),
        cmocka_unit_test(test_a_text_is_hashed_with_its_end),
        cmocka_unit_test(test_every_bit_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
