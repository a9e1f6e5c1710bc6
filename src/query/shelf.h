/* Rows that stay in memory, with indexes that are made when a join asks for them. */
#pragma once

#include "base/statistics.h"
#include "query/rows.h"

/* Zeroed but for its rows, it is ready. */
struct shelf {
    struct rows rows;
    struct sorted_cell *sorted[MOST_COLUMNS];
    size_t known[MOST_COLUMNS]; /* how many cells are not NULL */
};

struct sorted_cell {
    double value;
    size_t row;
};

struct shelf_range {
    const struct sorted_cell *cells;
    size_t count;
};

/* The cells of a column that lie in a closed interval. */
struct shelf_range shelf_find(struct shelf *shelf, size_t column, struct interval wanted);
void shelf_free(struct shelf *shelf);
