#include "query/shelf.h"

#include "base/memory.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    const struct sorted_cell *left = a, *right = b;
    return left->value != right->value ? ORDER(left->value, right->value)
                                       : ORDER(left->row, right->row);
}

static void sort_column(struct shelf *shelf, size_t column)
{
    struct sorted_cell *cells = memory_zeroed(shelf->rows.count, sizeof *cells);
    size_t count = 0;
    for (size_t row = 0; row < shelf->rows.count; row++)
        if (!isnan(shelf->rows.columns[column][row]))
            cells[count++] = (struct sorted_cell){shelf->rows.columns[column][row], row};
    array_sort(cells, count, sizeof *cells, by_value);
    shelf->sorted[column] = cells;
    shelf->known[column] = count;
}

static size_t count_before(const struct sorted_cell *cells, size_t count, struct sorted_cell limit)
{
    size_t first = 0;
    while (first < count) {
        size_t middle = first + (count - first) / 2;
        if (by_value(&cells[middle], &limit) < 0)
            first = middle + 1;
        else
            count = middle;
    }
    return first;
}

struct shelf_range shelf_find(struct shelf *shelf, size_t column, struct interval wanted)
{
    if (!shelf->sorted[column])
        sort_column(shelf, column);
    const struct sorted_cell *cells = shelf->sorted[column];
    size_t end =
        count_before(cells, shelf->known[column], (struct sorted_cell){wanted.end, SIZE_MAX});
    size_t first = count_before(cells, end, (struct sorted_cell){wanted.start, 0});
    return (struct shelf_range){cells + first, end - first};
}

void shelf_free(struct shelf *shelf)
{
    rows_free(&shelf->rows);
    for (size_t column = 0; column < MOST_COLUMNS; column++)
        free(shelf->sorted[column]);
    *shelf = (struct shelf){0};
}
