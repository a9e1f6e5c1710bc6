#include "check.h"

#include "base/classes.h"

static const unsigned BITS[] = {BYTE_CLASS_BITS, INSTRUCTION_CLASS_BITS};

TEST(test_small_amounts_are_their_own_class)
{
    for (uint64_t amount = 0; amount < 8; amount++)
        assert_int_equal(class_of(amount, BYTE_CLASS_BITS), amount);
}

TEST(test_an_amount_lies_in_its_class_and_close_to_its_floor)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 100000; trial++) {
        unsigned bits = BITS[trial % 2];
        uint64_t amount = random_next(&seed);
        amount >>= 1 + random_below(&seed, 63);
        uint64_t class = class_of(amount, bits), floor = class_floor(class, bits);
        assert_true(floor <= amount && amount < class_floor(class + 1, bits));
        assert_true(amount - floor <= floor >> bits);
        assert_int_equal(class_of(floor, bits), class);
    }
}

TEST(test_every_class_of_bytes_fits_the_byte_that_a_workload_has_for_it)
{
    assert_true(class_of(UINT64_MAX, BYTE_CLASS_BITS) <= UINT8_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_small_amounts_are_their_own_class),
        cmocka_unit_test(test_an_amount_lies_in_its_class_and_close_to_its_floor),
        cmocka_unit_test(test_every_class_of_bytes_fits_the_byte_that_a_workload_has_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
