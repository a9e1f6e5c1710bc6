/* How a table is divided among tasks changes no bit of its fold. */
#include "check.h"
#include "made_up.h"
#include "query/exact_sum.h"
#include "query/fold.h"

#include <stdlib.h>

enum {
    TERMS = 200
};

static double sum_of(const double *terms, size_t count, size_t cut)
{
    struct exact_sum sums[2] = {0};
    for (size_t i = 0; i < count; i++)
        exact_sum_add(&sums[i < cut], terms[i]);
    exact_sum_merge(&sums[0], &sums[1]);
    return exact_sum_value(&sums[0]);
}

TEST(test_a_sum_is_accurate_and_the_same_in_any_order)
{
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        double terms[TERMS], largest = 0;
        long double witness = 0;
        int middle = (int)random_below(&seed, 1700) - 900,
            spread = (int)random_below(&seed, 150) + 1;
        for (size_t i = 0; i < TERMS; i++) {
            int exponent = middle + (int)random_below(&seed, (uint64_t)spread);
            witness += terms[i] = ldexp(random_between(&seed, -1, 1), exponent);
            largest = fmax(largest, fabs(terms[i]));
        }
        double sum = sum_of(terms, TERMS, 0);
        assert_near(sum / largest, (double)(witness / largest), 1e-14);
        for (size_t i = TERMS; i > 1; i--) {
            size_t other = random_below(&seed, i);
            double kept = terms[other];
            terms[other] = terms[i - 1];
            terms[i - 1] = kept;
        }
        assert_true(sum_of(terms, TERMS, random_below(&seed, TERMS)) == sum);
    }
}

TEST(test_a_sum_of_integers_is_exact)
{
    assert_true(sum_of((const double[]){0x1p53, 1, 1, -3}, 4, 2) == 0x1p53 - 1);
    assert_true(sum_of((const double[]){0x1p-1074, 0, 0x1p-1074}, 3, 1) == 0x1p-1073);
    assert_true(sum_of(NULL, 0, 0) == 0);
}

/* By name: the sum and the least of d / 0.3, which no double holds exactly. */
static struct rows fold_by(size_t tasks)
{
    struct database *database = made_up_open();
    struct relation *relation = database->modules.items[0].relation;
    struct recipe recipe = {0};
    term_id name = formula_column(&recipe.formula, NUMBER_REAL, 1);
    struct term ratio = {TERM_DIVIDE, NUMBER_REAL, formula_column(&recipe.formula, NUMBER_REAL, 3)};
    ratio.b = formula_constant(&recipe.formula, NUMBER_REAL, 0.3);
    term_id value = formula_add(&recipe.formula, ratio);
    recipe.layout = (struct layout){1, 2, {name}, {{MEASURE_SUM, value}, {MEASURE_LEAST, value}}};

    struct fold *first = fold_share(relation, &recipe, 0, tasks);
    for (size_t task = tasks; --task;) {
        struct parcel order = {0}, result = {0};
        formula_pack(&recipe.formula, &order);
        struct recipe sent = {formula_unpack(&order), recipe.layout};
        struct fold *other = fold_share(relation, &sent, task, tasks);
        fold_pack(other, &result);
        fold_merge(first, &result);
        fold_free(other);
        formula_free(&sent.formula);
        parcel_free(&order);
        parcel_free(&result);
    }
    struct rows rows = {COLUMN_BIT(4) - 1};
    assert_true(fold_result(first, &(struct fold_columns){{0}, {1, 2}, 3}, &rows));
    assert_int_equal(relation->parts_read, BIG_PARTS);
    fold_free(first);
    formula_free(&recipe.formula);
    database_close(database);
    return rows;
}

TEST(test_tasks_give_the_fold_of_one)
{
    struct rows alone = fold_by(1);
    assert_int_equal(alone.count, 7);
    for (size_t tasks = 2; tasks < BIG_PARTS + 3; tasks++) {
        struct rows shared = fold_by(tasks);
        assert_int_equal(shared.count, alone.count);
        for (size_t column = 0; column < 4; column++)
            assert_memory_equal(shared.columns[column], alone.columns[column],
                                alone.count * sizeof(double));
        rows_free(&shared);
    }
    rows_free(&alone);
}

TEST(test_the_added_functions_follow_their_definitions)
{
    struct database *database = made_up_open();
    char *answer = made_up_answer(
        database,
        "WITH v(x) AS (VALUES (2), (4), (4), (4), (NULL), (5), (5), (7), (9)) SELECT median(x), "
        "percentile(x, 0), percentile(x, 76), percentile(x, 100), round(stddev(x) * stddev(x) * 7) "
        "FROM v",
        false, NULL);
    assert_string_equal(answer, "4.0|2.0|7.0|9.0|32.0|\n");
    free(answer);
    database_close(database);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_sum_is_accurate_and_the_same_in_any_order),
        cmocka_unit_test(test_a_sum_of_integers_is_exact),
        cmocka_unit_test(test_tasks_give_the_fold_of_one),
        cmocka_unit_test(test_the_added_functions_follow_their_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
