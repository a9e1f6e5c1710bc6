#include "random_tables.h"

#include "check.h"
#include "format/recording.h"
#include "format/schema.h"

static struct rows *rows_in(const struct tables *tables, size_t table)
{
    return (struct rows *)((const char *)tables + SCHEMAS[table].offset);
}

static union value random_value(uint64_t *seed, char type)
{
    static const char *const TEXTS[] = {NULL, "", "x", "MPI_Send", "größe\n\xff", BLOCK_MAGIC};
    if (type == 't')
        return (union value){.text = TEXTS[random_below(seed, COUNT_OF(TEXTS))]};
    uint64_t number = random_below(seed, 4) ? random_next(seed) : UINT64_MAX;
    return (union value){number >> random_below(seed, 64)};
}

static void add_rows(uint64_t *seed, struct rows *rows, const struct schema *schema, size_t count)
{
    uint64_t filled = random_next(seed);
    filled |= random_next(seed);
    for (; count; count--) {
        rows->items = array_grow(rows->items, rows->count, &rows->capacity,
                                 schema->columns * sizeof(union value));
        union value *row = (union value *)rows->items + rows->count++ * schema->columns;
        for (size_t column = 0; column < schema->columns; column++)
            if (filled >> column & 1)
                row[column] = random_value(seed, schema->types[column]);
    }
}

struct tables random_tables(uint64_t *seed, size_t most)
{
    struct tables tables = {0};
    for (size_t i = 0; i < COUNT_OF(SCHEMAS); i++)
        add_rows(seed, rows_in(&tables, i), &SCHEMAS[i], random_below(seed, most + 1));

    FOR_EACH (rank, &tables.rank) {
        rank->rank %= RANK_LIMIT;
        rank->size %= RANK_LIMIT;
    }
    tables.end.count = 0; /* it counts in a last block alone, so it has its own test */
    FOR_EACH (window, &tables.window)
        window->activities = 0;
    FOR_EACH (activity, &tables.activity)
        activity->usages = 0;
    tables.activity.count *= tables.window.count > 0;
    tables.usage.count *= tables.activity.count > 0;
    for (size_t i = 0; i < tables.activity.count; i++)
        tables.window.items[random_below(seed, tables.window.count)].activities++;
    for (size_t i = 0; i < tables.usage.count; i++)
        tables.activity.items[random_below(seed, tables.activity.count)].usages++;
    return tables;
}

void assert_rows_follow(const struct tables *actual, const struct tables *expected,
                        struct tables *seen)
{
    for (size_t i = 0; i < COUNT_OF(SCHEMAS); i++) {
        size_t columns = SCHEMAS[i].columns;
        size_t first = rows_in(seen, i)->count * columns;
        rows_in(seen, i)->count += rows_in(expected, i)->count;
        assert_true(rows_in(seen, i)->count <= rows_in(actual, i)->count);
        for (size_t at = 0; at < rows_in(expected, i)->count * columns; at++) {
            union value got = ((union value *)rows_in(actual, i)->items)[first + at];
            union value wanted = ((union value *)rows_in(expected, i)->items)[at];
            if (SCHEMAS[i].types[at % columns] == 't')
                assert_string_equal(got.text, wanted.text ? wanted.text : "");
            else
                assert_int_equal(got.number, wanted.number);
        }
    }
}

void assert_no_more_rows(const struct tables *actual, const struct tables *seen)
{
    for (size_t i = 0; i < COUNT_OF(SCHEMAS); i++)
        assert_int_equal(rows_in(actual, i)->count, rows_in(seen, i)->count);
}
