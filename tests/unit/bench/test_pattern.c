#include "bench/chain.h"
#include "bench/pattern.h"
#include "scratch.h"

#include <math.h>

/* Each array has exactly its own bytes, so that the sanitizer sees a loop that runs past one. */
static struct arrays filled(struct variant variant, size_t bytes)
{
    struct arrays arrays = {.bytes = bytes};
    for (int i = 0; i < MOST_ARRAYS; i++)
        arrays.start[i] = aligned_alloc(LINE_BYTES, bytes);
    pattern_fill(variant, &arrays);
    return arrays;
}

static void release(struct arrays *arrays)
{
    for (int i = 0; i < MOST_ARRAYS; i++)
        free(arrays->start[i]);
}

static void for_each_variant(void (*check)(struct variant, uint64_t *seed))
{
    uint64_t seed = 1;
    for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
        for (enum instruction_set set = 0; set < SET_COUNT; set++)
            for (unsigned form = 0; form < 4; form++) {
                struct variant variant = {kernel, form % 2, set, form / 2};
                if (variant_loop(variant))
                    check(variant, &seed);
            }
}

static void check_right(struct variant variant, uint64_t *seed)
{
    for (int round = 0; round < 3; round++) {
        struct arrays arrays =
            filled(variant, BLOCK_BYTES * (1 + random_below(seed, 2U << 3 * round)));
        uint64_t first = random_below(seed, 3), passes = first + 1 + random_below(seed, 3);
        variant_loop(variant)(&arrays, 0, first);
        double x = variant_loop(variant)(&arrays, first, passes);
        struct error error;
        if (!pattern_check(variant, &arrays, passes, x, &error))
            fail_msg("%s, %s: %s", KERNELS[variant.kernel].name, SETS[variant.set].name,
                     error.message);
        release(&arrays);
    }
}

TEST(test_every_variant_verifies_at_any_length_and_number_of_passes)
{
    for_each_variant(check_right);
}

static void check_short(struct variant variant, uint64_t *seed)
{
    struct arrays arrays = filled(variant, BLOCK_BYTES * (2 + random_below(seed, 40)));
    struct arrays fewer = arrays;
    fewer.bytes -= BLOCK_BYTES;
    double x = variant_loop(variant)(&fewer, 0, 1);
    struct error error;
    /* One element is all that load shows, and two can be equal by chance. */
    if (variant.kernel != KERNEL_LOAD && variant.kernel != KERNEL_LATENCY)
        assert_false(pattern_check(variant, &arrays, 1, x, &error));
    assert_false(KERNELS[variant.kernel].written == NO_ARRAY &&
                 pattern_check(variant, &fewer, 1, x + 1, &error));
    release(&arrays);
}

TEST(test_a_loop_that_stops_a_block_early_or_is_off_by_one_is_caught)
{
    for_each_variant(check_short);
}

TEST(test_triad_computes_its_formula_and_one_wrong_element_is_named)
{
    struct variant variant = {KERNEL_TRIAD, PRECISION_DOUBLE, set_widest()};
    struct arrays arrays = filled(variant, 4096 * sizeof(double));
    variant_loop(variant)(&arrays, 0, 1);
    double *a = arrays.start[0], *b = arrays.start[1], *c = arrays.start[2], *d = arrays.start[3];
    for (size_t i = 0; i < 4096; i++)
        assert_true(a[i] == b[i] * c[i] + d[i]);
    a[3000] = NAN;
    struct error error;
    assert_false(pattern_check(variant, &arrays, 1, 0, &error));
    assert_says(error, "a[3000] is nan");
    release(&arrays);
}

TEST(test_single_precision_sums_stay_exact_over_millions_of_elements)
{
    struct variant variant = {KERNEL_DDOT, PRECISION_SINGLE, SET_SCALAR};
    struct arrays arrays = filled(variant, 16 << 20);
    const float *a = arrays.start[0], *b = arrays.start[1];
    double exact = 0;
    for (size_t i = 0; i < arrays.bytes / sizeof(float); i++)
        exact += a[i] * b[i];
    assert_true(exact != 0 && variant_loop(variant)(&arrays, 0, 1) == exact);
    release(&arrays);
}

TEST(test_the_chain_is_one_cycle_through_all_lines_with_no_step_to_predict)
{
    uint64_t seed = 2;
    for (int round = 0; round < 20; round++) {
        size_t bytes = BLOCK_BYTES * (round ? 32 + random_below(&seed, 500) : 1);
        struct arrays arrays = filled((struct variant){KERNEL_LATENCY}, bytes);
        char *start = arrays.start[0], *line = start;
        size_t steps = 0, predictable = 0;
        ptrdiff_t before = 0;
        do {
            char *next = *(char **)line;
            predictable += next - line == before || next - line == LINE_BYTES;
            before = next - line;
            line = next;
        } while (++steps <= bytes && line != start);
        assert_int_equal(steps, bytes / LINE_BYTES);
        assert_in_range(predictable, 0, 8 + steps / 100);
        release(&arrays);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_variant_verifies_at_any_length_and_number_of_passes),
        cmocka_unit_test(test_a_loop_that_stops_a_block_early_or_is_off_by_one_is_caught),
        cmocka_unit_test(test_triad_computes_its_formula_and_one_wrong_element_is_named),
        cmocka_unit_test(test_single_precision_sums_stay_exact_over_millions_of_elements),
        cmocka_unit_test(test_the_chain_is_one_cycle_through_all_lines_with_no_step_to_predict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
