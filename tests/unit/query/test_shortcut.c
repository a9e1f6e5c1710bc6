/* Whatever is folded or skipped, the answer is that of SQLite on tables of its own. */
#include "base/memory.h"
#include "check.h"
#include "made_up.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUERIES = 1000, /* or RUBATO_TEST_QUERIES, from the seed RUBATO_TEST_SEED on */
    DEEPEST = 4,
};

/*
 * A grammar: each $X stands for one of the choices of X. Deep down only the first two are taken.
 * Parentheses are rare on purpose, so that precedence is put to the test.
 */
static const char *const *const GRAMMAR[128] = {
#define CHOICES(...)      \
    (const char *const[]) \
    {                     \
        __VA_ARGS__, NULL \
    }
    ['C'] = CHOICES("n", "d", "rank", "b.k", "t", "\"N\"", "b . [d]"),
    ['L'] = CHOICES("2", "0.5", "0", "1", "-3", "2.0", "1e0", ".25", "0x3", "NULL", "'1'", "'x'",
                    "3.5", "25e-2", "4503599627370497", "TRUE"),
    ['O'] = CHOICES("+", "*", "-", "/", "%", "<", "<=", ">", ">=", "=", "==", "<>", "!=", "AND",
                    "OR", "IS", "IS NOT", "&", "||", "IS NOT DISTINCT FROM", "+", "*", "/"),
    ['T'] =
        CHOICES("name = 'MPI_Send'", "name LIKE 'mpi%'", "name GLOB 'MPI*'", "name IS NULL",
                "name IN ('write', 'MPI_Wait', 7)", "name = 7", "name NOT LIKE '%_s%' ESCAPE '_'",
                "length(name)", "name = 'mpi_SEND' COLLATE NOCASE", "name > 'n'", "b.name + 1",
                "CAST(name AS INTEGER)", "name NOT IN ('', NULL)"),
    ['E'] = CHOICES("$C", "$L", "$C", "$E $O $E", "$E $O $E", "$C $O $L", "($E)", "- $E", "+ $E",
                    "NOT $E", "$T", "$E IS NULL", "$E NOT NULL", "$E ISNULL", "abs($E)",
                    "($E) BETWEEN $L AND $E", "$E NOT BETWEEN $C AND $L", "$E IN ($L, $L, $L)",
                    "$E NOT IN ($L, $C)", "$E NOT IN ()", "CAST($E AS INTEGER)", "CAST($E AS REAL)",
                    "CAST($E AS TEXT)", "CASE WHEN $E THEN $E ELSE $E END", "floor($E)", "ceil($E)",
                    "CASE $E WHEN $L THEN $E WHEN $E THEN $L END", "iif($T, $C, 0)", "round($E)",
                    "round($E, 1)", "round(t / 3, 2)", "coalesce($E, $L)", "max($E, $C)",
                    "/* c */ $E -- d\n", "$C IN (SELECT k FROM small)"),
    ['W'] = CHOICES("rank = 1", "t BETWEEN 2.25 AND 4", "$E", "$T", "$W AND $W", "$W OR $W", "($W)",
                    "NOT $W", "rank IN (0, $L)", "$C $O $L", "t > $L", "$L >= t", "rank < $L"),
    ['F'] = CHOICES("count", "sum", "avg", "total", "sum", "median", "stddev"),
    ['A'] = CHOICES("count(*)", "$F($C)", "$F($E)", "$F($E)", "min($C)", "max($E) + 0.0",
                    "min($E) + 0.0", "count(DISTINCT $E)", "max(name)", "count(name)",
                    "$F($E) FILTER (WHERE $W)", "count() FILTER (WHERE $W)", "percentile($C, 90)",
                    "$A + $A", "coalesce($A, -1)", "(SELECT sum(d) FROM big WHERE n > 0)"),
    ['G'] = CHOICES("rank", "name", "b.k", "CAST($E AS INTEGER)", "($E) + 0.0", "round($C, 1)",
                    "$C $O $L", "$T", "lower(name)", "CAST(t * 4 AS INT)"),
    ['J'] =
        CHOICES("big b", "big AS b", "big b", "big b JOIN small s USING (k)",
                "small s JOIN big b ON s.k = b.k + 1", "big b LEFT JOIN small s ON label = name",
                "small s LEFT JOIN big b ON b.k = s.k AND $W", "big b, small s",
                "small s CROSS JOIN big b ON b.t > s.factor AND s.k IS NOT b.rank",
                "small s RIGHT JOIN big b ON s.k = b.n", "big b NATURAL JOIN small"),
    ['Q'] = CHOICES(
        "SELECT $A, $A FROM $J", "SELECT $A FROM $J WHERE $W",
        "SELECT $G AS g, $A, $A FROM $J WHERE $W GROUP BY g",
        "SELECT $G, $G, $A FROM $J GROUP BY 1, 2", "SELECT DISTINCT $G FROM $J WHERE $W",
        "SELECT rank, $A FROM $J GROUP BY rank HAVING count(*) > 50 OR max($C) > 2",
        "SELECT name, sum(count(*)) OVER (ORDER BY name), $A FROM $J WHERE $W GROUP BY name",
        "WITH w AS (SELECT $G g, $A a FROM $J GROUP BY 1) SELECT count(g), total(a) FROM w",
        "SELECT label, (SELECT $A FROM big b WHERE b.rank = o.k AND ($W)) FROM small o",
        "SELECT $A FROM $J WHERE $W UNION ALL SELECT $A FROM $J",
        "SELECT $A, sum(factor * $C), avg(factor) FROM big b JOIN small USING (k) GROUP BY label",
        "SELECT t, $E FROM $J WHERE $W",
        "SELECT t, name FROM $J WHERE $W ORDER BY $C DESC, t LIMIT 7",
        "SELECT t FROM big b WHERE $W ORDER BY $C, t DESC LIMIT 3 OFFSET 2"),
};

/* NOLINTNEXTLINE(misc-no-recursion) */
static void generate(const char *pattern, int depth, uint64_t *seed, struct parcel *sql)
{
    for (; *pattern; pattern++) {
        if (*pattern != '$') {
            parcel_put(sql, pattern, 1);
            continue;
        }
        const char *const *choices = GRAMMAR[(size_t) * ++pattern];
        size_t count = 2;
        while ((depth < DEEPEST || strchr("CLOT", *pattern)) && choices[count])
            count++;
        generate(choices[random_below(seed, count)], depth + 1, seed, sql);
    }
}

static struct database *database;
static sqlite3 *witness;

/* Returns how many folds it took. */
static size_t check(const char *sql)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(witness, sql, -1, &statement, NULL) != SQLITE_OK)
        fail_msg("%s\nis refused: %s", sql, sqlite3_errmsg(witness));
    char *expected = made_up_rows(statement);
    sqlite3_finalize(statement);
    size_t folds = 0;
    for (int is_plain = 1; is_plain >= 0; is_plain--) {
        char *actual = made_up_answer(database, sql, is_plain, &folds);
        if (strcmp(actual, expected) != 0)
            fail_msg("%s\ngives, with %zu folds,\n%.300s\nand not\n%.300s", sql, folds, actual,
                     expected);
        free(actual);
    }
    free(expected);
    return folds;
}

TEST(test_generated_queries_give_the_answers_of_sqlite)
{
    const char *asked = getenv("RUBATO_TEST_QUERIES"), *first = getenv("RUBATO_TEST_SEED");
    uint64_t queries = asked ? strtoull(asked, NULL, 10) : QUERIES, folded = 0;
    for (uint64_t number = 0; number < queries; number++) {
        uint64_t seed = number + (first ? strtoull(first, NULL, 10) : 0);
        struct parcel sql = {0};
        generate("$Q", 0, &seed, &sql);
        parcel_put(&sql, "", 1);
        folded += check((const char *)sql.bytes) > 0;
        parcel_free(&sql);
    }
    assert_in_range(folded, queries / 3, queries);
}

TEST(test_the_usual_forms_are_folded)
{
    static const char *const QUERIES_TO_FOLD[] = {
        "SELECT count(*) FROM big;",
        "select Name, COUNT(1), Sum(D), avg(d * 1e6), min(t), max(t + d) from BIG group by name",
        "SELECT CAST(t AS INT) second, sum(n) FROM big WHERE t > 1 AND d < 2 GROUP BY second",
        "SELECT round(t, 1), count(*) FROM big GROUP BY round(t, 1) ORDER BY count(*) DESC",
        "SELECT sum(CASE WHEN name = 'write' THEN t ELSE 0 END) FROM big GROUP BY rank",
        "SELECT label, sum(t) FROM small JOIN big USING (k) GROUP BY label",
        "SELECT DISTINCT name FROM \"big\"",
        "SELECT rank, max(t) FROM big",
        "SELECT sum(n) AS n FROM big GROUP BY k ORDER BY n LIMIT 2",
        "SELECT count(*) FROM big WHERE CAST(n / 2 AS INT) IN (SELECT label FROM small)",
        "SELECT n IS NULL, count(*) FROM big WHERE rank = 9",
        "SELECT name, sum(d) / (SELECT sum(d) FROM big) FROM big GROUP BY name",
        "SELECT rank, (SELECT label FROM small WHERE small.k = big.rank + 3) FROM big GROUP BY 1",
    };
    for (size_t i = 0; i < COUNT_OF(QUERIES_TO_FOLD); i++)
        if (!check(QUERIES_TO_FOLD[i]))
            fail_msg("%s is not folded", QUERIES_TO_FOLD[i]);
}

TEST(test_the_first_rows_in_some_order_are_found_by_a_bound)
{
    static const struct {
        const char *sql;
        size_t folds;
    } CASES[] = {
        {"SELECT t FROM big ORDER BY t DESC LIMIT 3", 1},
        {"SELECT * FROM big b WHERE n < 0 OR d > 1 ORDER BY b.n, t LIMIT 2, 9", 0},
        {"SELECT * FROM big b WHERE n < 0 ORDER BY b.n DESC, t LIMIT 2, 9", 1},
        {"SELECT t FROM big ORDER BY d DESC NULLS FIRST, t LIMIT 3", 0},
        {"SELECT -t AS t FROM big ORDER BY t DESC LIMIT 3", 0},
        {"SELECT t, count(*) OVER () FROM big ORDER BY t LIMIT 3", 0},
        {"SELECT t FROM big ORDER BY t LIMIT -1 OFFSET 3", 0},
        {"SELECT t FROM big ORDER BY t LIMIT 100000", 0},
        {"SELECT t FROM big JOIN small USING (k) WHERE factor = 2 ORDER BY t LIMIT 3", 0},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        if (check(CASES[i].sql) != CASES[i].folds)
            fail_msg("%s does not take %zu folds", CASES[i].sql, CASES[i].folds);
}

TEST(test_what_a_fold_would_get_wrong_is_left_to_sqlite)
{
    static const char *const QUERIES_TO_LEAVE[] = {
        "SELECT count(*), (SELECT sum(n) FROM small) FROM big",
        "SELECT (SELECT sum(s.factor) FROM big) FROM small s",
        "SELECT (SELECT count(*) FILTER (WHERE s.k > 0) FROM big) FROM small s",
        "WITH big AS (SELECT 5 AS n) SELECT sum(n) FROM big",
        "WITH big(n) AS (VALUES (5)) SELECT sum(n) FROM big",
        "SELECT length(group_concat(n)) FROM big",
        "SELECT count(DISTINCT rowid) FROM big",
        "SELECT count(DISTINCT random()) FROM big",
        "SELECT DISTINCT count(*) OVER (PARTITION BY rank) FROM big",
        "SELECT count(*) FROM small LEFT JOIN big ON big.k = small.k + 9",
        "SELECT sum(n * 4503599627370497 % 7), sum(n + 9007199254740990) % 2 FROM big WHERE t < 1",
        "SELECT sum(d * 1e308) FROM big WHERE d > 1",
        "SELECT \"count(*)\" FROM (SELECT count(*) FROM big)",
        "SELECT *, max(t) FROM big",
        "SELECT t FROM big WHERE name = 'write' OR name = 'mpi_SEND' COLLATE NOCASE",
        "SELECT count(*) FROM big a JOIN big b ON b.t BETWEEN a.t AND a.t + 0.01",
    };
    for (size_t i = 0; i < COUNT_OF(QUERIES_TO_LEAVE); i++)
        if (check(QUERIES_TO_LEAVE[i]))
            fail_msg("%s is folded", QUERIES_TO_LEAVE[i]);
}

static int open_both(void **state)
{
    (void)state;
    database = made_up_open();
    witness = made_up_witness();
    return 0;
}

static int close_both(void **state)
{
    (void)state;
    database_close(database);
    return sqlite3_close(witness);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_generated_queries_give_the_answers_of_sqlite),
        cmocka_unit_test(test_the_usual_forms_are_folded),
        cmocka_unit_test(test_the_first_rows_in_some_order_are_found_by_a_bound),
        cmocka_unit_test(test_what_a_fold_would_get_wrong_is_left_to_sqlite),
    };
    return cmocka_run_group_tests(tests, open_both, close_both);
}
