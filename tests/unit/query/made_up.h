/*
 * Two made-up tables with NULLs, negative numbers and ties: a large one, `big(rank, name, t, d, n,
 * k)`, and `small(k, label, factor)`. A witness holds the same rows in SQLite's own tables.
 */
#pragma once

#include "query/question.h"

enum {
    BIG_PARTS = 6,
    BIG_RANKS = 3, /* each has consecutive parts */
};

extern const struct table big_table, small_table;

struct database *made_up_open(void);
sqlite3 *made_up_witness(void);

/* A line for each row, with the type of each cell, sorted; or the error. The caller frees it. */
char *made_up_rows(sqlite3_stmt *statement);

/* The same for some SQL. `folds` is how many folds it took, and may be null. */
char *made_up_answer(struct database *database, const char *sql, bool is_plain, size_t *folds);
