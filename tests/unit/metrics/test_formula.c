#include "check.h"
#include "scratch.h"

#include "base/memory.h"
#include "metrics/formula.h"

#include <math.h>

static const char *const NAMES[] = {"PMC0", "PMC1", "time", "unknown", "min"};
static const double VALUES[] = {6, 3, 0.5, NAN, 7};

static bool evaluate(const char *text, double *value, struct error *error)
{
    formula steps = {0};
    bool parsed = formula_parse(text, NAMES, COUNT_OF(NAMES), &steps, error);
    *value = parsed ? formula_value(&steps, VALUES) : NAN;
    free(steps.items);
    return parsed;
}

static double value_of(const char *text)
{
    double value;
    struct error error;
    if (!evaluate(text, &value, &error))
        fail_msg("%s: %s", text, error.message);
    return value;
}

static void assert_refused(const char *text, const char *words)
{
    struct error error;
    assert_false(evaluate(text, &(double){0}, &error));
    assert_says(error, words);
}

TEST(test_operators_bind_as_in_c)
{
    assert_near(value_of("PMC0-PMC1-1"), 2, 0);
    assert_near(value_of("PMC0/PMC1/2+1*4"), 5, 0);
    assert_near(value_of(" 2 * -( pmc0 + +1 ) "), -14, 0);
    assert_near(value_of("max(1, MIN(PMC0, min))"), 6, 0);
}

TEST(test_likwids_numbers_and_counter_options_are_read)
{
    assert_near(value_of("1.E-06*(PMC0*2.0+PMC1)/time"), 30e-6, 1e-18);
    assert_near(value_of("PMC0:STATE=0x1/PMC1:EDGEDETECT"), 2, 0);
}

TEST(test_what_is_unknown_never_becomes_a_number)
{
    const char *texts[] = {"0*unknown",  "max(0,unknown)", "min(unknown,1)",
                           "1/(PMC0-6)", "1/(1/0)",        "1e999"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_true(isnan(value_of(texts[i])));
}

TEST(test_a_fault_is_named)
{
    assert_refused("PMC2/time",
                   "`PMC2` is neither a counter nor defined above; near matches: PMC0");
    assert_refused("(PMC0", "`)` is missing at the end");
    assert_refused("PMC0 PMC1", "an operator is missing before `PMC1`");
    assert_refused("max(1)", "`,` is missing");
    assert_refused("2*", "a number or a name is missing");
    assert_refused("((((((((((((((((((((((((((((((((((1))))))))))))))))))))))))))))))))))",
                   "nests");
}

/* Returns the text, and the value as C computes it. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static char *random_formula(uint64_t *seed, unsigned depth, double *value)
{
    size_t choice = depth ? random_below(seed, 5) : 0;
    if (!choice) {
        size_t variable = random_below(seed, 3);
        *value = VALUES[variable];
        return memory_copy_text(NAMES[variable]);
    }
    double a, b, c;
    char *x = random_formula(seed, depth - 1, &a);
    char *y = random_formula(seed, depth / 2, &b);
    char *z = random_formula(seed, 0, &c);
    char *text = choice == 1   ? memory_format("(%s+%s*%s)", y, z, x)
                 : choice == 2 ? memory_format("(%s-%s/%s)", x, y, z)
                 : choice == 3 ? memory_format("max(%s,%s-%s*%s)", y, z, z, x)
                               : memory_format("(%s/%s*%s)", x, z, y);
    *value = choice == 1   ? b + c * a
             : choice == 2 ? a - b / c
             : choice == 3 ? fmax(b, c - c * a)
                           : a / c * b;
    free(x);
    free(y);
    free(z);
    return text;
}

TEST(test_random_formulas_have_the_value_that_c_gives_them)
{
    uint64_t seed = 7;
    for (int round = 0; round < 500; round++) {
        double expected;
        char *text = random_formula(&seed, 9, &expected);
        assert_near(value_of(text), expected, fabs(expected) * 1e-9);
        free(text);
    }
}

TEST(test_random_text_is_refused_or_evaluated_without_harm)
{
    const char *pieces[] = {"(", ")", "max(", ",", "1+2*", "-", "PMC0", ":", "/", " ", "1", "\xff"};
    uint64_t seed = 11;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        char text[512] = "";
        char *end = text;
        for (size_t count = random_below(&seed, round % 2 ? 6 : 100); count; count--)
            end = stpcpy(end, pieces[random_below(&seed, COUNT_OF(pieces))]);
        accepted += evaluate(text, &(double){0}, &(struct error){0});
    }
    assert_in_range(accepted, 100, 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_operators_bind_as_in_c),
        cmocka_unit_test(test_likwids_numbers_and_counter_options_are_read),
        cmocka_unit_test(test_what_is_unknown_never_becomes_a_number),
        cmocka_unit_test(test_a_fault_is_named),
        cmocka_unit_test(test_random_formulas_have_the_value_that_c_gives_them),
        cmocka_unit_test(test_random_text_is_refused_or_evaluated_without_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
