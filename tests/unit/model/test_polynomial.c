#include "check.h"
#include "model/value.h"

#include <stdlib.h>

enum {
    X,
    Y,
    ROUNDS = 300,
};

static int64_t small(uint64_t *seed, int64_t limit)
{
    return (int64_t)random_below(seed, 2 * (uint64_t)limit + 1) - limit;
}

static poly random_polynomial(uint64_t *seed)
{
    poly sum = poly_constant(0);
    for (int i = 0; i < 4; i++)
        sum = poly_add(
            sum, poly_term(random_below(seed, 4) | random_below(seed, 3) << 4, small(seed, 9)));
    return sum;
}

static int64_t at(poly formula, int64_t x, int64_t y)
{
    assert_non_null(formula);
    poly_set_sample(X, x);
    poly_set_sample(Y, y);
    return (int64_t)poly_sample(formula);
}

TEST(test_arithmetic_agrees_with_that_of_numbers)
{
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        poly a = random_polynomial(&seed), b = random_polynomial(&seed);
        int64_t x = small(&seed, 20), y = small(&seed, 20);
        assert_int_equal(at(poly_subtract(a, b), x, y), at(a, x, y) - at(b, x, y));
        assert_int_equal(at(poly_multiply(a, b), x, y), at(a, x, y) * at(b, x, y));
        assert_int_equal(at(poly_substitute(a, X, poly_plus(poly_variable(Y), 3)), x, y),
                         at(a, y + 3, y));
        assert_ptr_equal(poly_multiply(a, b), poly_multiply(b, a));
    }
}

TEST(test_a_sum_is_that_of_its_terms)
{
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        poly a = random_polynomial(&seed);
        int64_t last = (int64_t)random_below(&seed, 30), total = 0;
        for (int64_t x = 0; x <= last; x++)
            total += at(a, x, last);
        assert_int_equal(at(poly_sum(a, X, poly_variable(Y)), 0, last), total);
    }
}

TEST(test_overflow_gives_no_polynomial_rather_than_a_wrong_one)
{
    poly large = poly_constant((wide)1 << 100), high = poly_term(HIGHEST_POWER, 1);
    assert_null(poly_multiply(large, large));
    assert_null(poly_multiply(high, poly_variable(X)));
    assert_null(poly_add(NULL, large));
}

static int32_t on_the_processor(enum operation operation, int32_t a, int32_t b)
{
    switch (operation) {
    case AND:
        return a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    case DIVIDE:
        return a / b;
    case SHIFT_RIGHT:
        return a >> b;
    case SHIFT_RIGHT_UNSIGNED:
        return (int32_t)((uint32_t)a >> b);
    default:
        return (int32_t)((int64_t)a * b >> 32);
    }
}

static bool premises_hold(const struct reasoning *reasoning, int64_t x)
{
    FOR_EACH (premise, &reasoning->premises)
        if (at(premise->varying, x, 0) + premise->constant < 0)
            return false;
    return true;
}

/* The operand is period * x + remainder, and the period grows until the result is a polynomial. */
static int check_near(enum operation operation, int32_t number, int32_t other)
{
    struct reasoning reasoning = {.periods = {1}, .has_grown = true};
    struct value result;
    poly operand;
    int64_t turns;
    do {
        reasoning.has_grown = false;
        reasoning.premises.count = 0;
        turns = (int64_t)wide_floor(number, reasoning.periods[X]);
        poly_set_sample(X, turns);
        operand = poly_plus(poly_scale(poly_variable(X), reasoning.periods[X], 1),
                            number - turns * reasoning.periods[X]);
        result = value_compute(&reasoning, 0, operation, 4, value_of(operand, 4),
                               value_of(poly_constant(other), 4));
    } while (reasoning.has_grown);
    int checked = 0;
    for (int64_t x = turns - 40; x <= turns + 40; x++)
        if (premises_hold(&reasoning, x)) {
            assert_int_equal((int32_t)at(result.number, x, 0),
                             on_the_processor(operation, (int32_t)at(operand, x, 0), other));
            checked++;
        }
    free(reasoning.premises.items);
    return checked;
}

TEST(test_a_result_holds_wherever_its_premises_do)
{
    static const int32_t RECIPROCALS[] = {0x55555556, 0x66666667, 0x2aaaaaab};
    uint64_t seed = 3;
    for (int round = 0; round < ROUNDS; round++) {
        int32_t number = (int32_t)small(&seed, 3000), mask = (int32_t)small(&seed, 70);
        int32_t bits = 1 + (int32_t)random_below(&seed, 6);
        assert_true(check_near(AND + (unsigned)random_below(&seed, 3), number, mask) > 1);
        assert_true(check_near(SHIFT_RIGHT + (unsigned)random_below(&seed, 2), number, bits) > 1);
        assert_true(check_near(DIVIDE, number, mask | 1) > 1);
        assert_true(check_near(MULTIPLY_HIGH, number, RECIPROCALS[round % 3]) > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_arithmetic_agrees_with_that_of_numbers),
        cmocka_unit_test(test_a_sum_is_that_of_its_terms),
        cmocka_unit_test(test_overflow_gives_no_polynomial_rather_than_a_wrong_one),
        cmocka_unit_test(test_a_result_holds_wherever_its_premises_do),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    poly_forget();
    return failures;
}
