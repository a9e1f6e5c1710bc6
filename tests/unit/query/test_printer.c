/* What is printed reads back as what was selected, and any text as SQL is answered or refused. */
#include "check.h"
#include "made_up.h"
#include "query/printer.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Null if it fails. */
static char *printed(enum print_format format, const char *sql)
{
    char *text;
    size_t size;
    struct database *database = made_up_open();
    struct printer printer = {format, open_memstream(&text, &size), "memory"};
    struct fault fault;
    bool done =
        question_answer(&(struct question){sql, .take = printer_print, &printer}, database, &fault);
    fclose(printer.out);
    database_close(database);
    if (fault.at) {
        assert_in_range(fault.at + fault.length - sql, 0, strlen(sql));
        struct fault_place place = fault_place(sql, &fault);
        assert_non_null(strchr(place.marks, '^'));
        free(place.excerpt);
        free(place.marks);
    }
    if (done)
        return text;
    free(text);
    return NULL;
}

static void assert_prints(enum print_format format, const char *sql, const char *expected)
{
    char *text = printed(format, sql);
    assert_string_equal(text, expected);
    free(text);
}

TEST(test_numbers_read_back_from_json)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        long long whole = (long long)random_next(&seed) >> random_below(&seed, 64);
        int power = (int)random_below(&seed, 40) - 30;
        char sql[128];
        snprintf(sql, sizeof sql, "SELECT %lld AS i, %lld / 1e9 AS s, %lld * 1e%d AS r", whole,
                 whole >> 14, whole, power);
        char *text = printed(PRINT_JSON, sql);
        json_t *all = json_loads(text, 0, NULL), *row = json_array_get(all, 0);
        assert_true(json_integer_value(json_object_get(row, "i")) == whole);
        assert_true(json_real_value(json_object_get(row, "s")) == (double)(whole >> 14) / 1e9);
        double real = (double)whole * pow(10, power);
        assert_near(json_real_value(json_object_get(row, "r")), real, fabs(real) * 1e-14);
        json_decref(all);
        free(text);
    }
}

TEST(test_a_table_lines_up_its_columns)
{
    assert_prints(PRINT_TABLE,
                  "SELECT 'é' AS name, 1.5 AS x, NULL AS n UNION ALL SELECT 'a' || char(27), "
                  "-10.125, 7 UNION ALL SELECT x'0a', 1e-12, -9223372036854775807 - 1",
                  "name         x                     n\n"
                  "é        1.500                  NULL\n"
                  "a\\x1b  -10.125                     7\n"
                  "0a       1e-12  -9223372036854775808\n");
}

TEST(test_empty_results_and_repeated_names_stay_readable)
{
    assert_prints(PRINT_JSON, "SELECT 1 WHERE 0", "[]\n");
    assert_prints(PRINT_CSV, "SELECT 1 a, '' AS \"a:1\", NULL a", "a,a:1,a:2\n1,\"\",\n");
}

TEST(test_mangled_sql_is_answered_or_pointed_at)
{
    static const char SQL[] =
        "WITH w AS (SELECT name, round(t, 1) r, sum(d) FILTER (WHERE n IN (1, 2)) s FROM big b\n"
        "JOIN small USING (k) WHERE t BETWEEN 0 AND .02 /* é */ GROUP BY 1, 2) SELECT \"name\",\n"
        "CASE WHEN s > 0 THEN 'x''y' END, (SELECT t FROM big ORDER BY t LIMIT 1) FROM [w]; -- end";
    size_t answered = 0;
    for (uint64_t round = 0; round < 1000; round++) {
        uint64_t seed = round;
        char sql[sizeof SQL];
        size_t cut = random_below(&seed, sizeof SQL - 1);
        size_t rest = lesser(cut + random_below(&seed, round % 4 ? 8 : sizeof SQL), sizeof SQL - 1);
        snprintf(sql, sizeof sql, "%.*s%s", (int)cut, SQL, SQL + rest);
        char *text = printed(PRINT_TABLE, sql);
        answered += text != NULL;
        free(text);
    }
    assert_in_range(answered, 100, 900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers_read_back_from_json),
        cmocka_unit_test(test_a_table_lines_up_its_columns),
        cmocka_unit_test(test_empty_results_and_repeated_names_stay_readable),
        cmocka_unit_test(test_mangled_sql_is_answered_or_pointed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
