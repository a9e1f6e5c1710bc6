/*
 * Rewords one SELECT so that it gives the same answer from a fold of its large table.
 *
 *     SELECT call, avg(duration_s) FROM events WHERE rank < 8 GROUP BY call
 *     SELECT call, (total(f_2) / sum(f_3)) FROM f AS events WHERE 1 GROUP BY call
 *
 * The fold has the table's columns, and hidden ones for the number of rows in each group, for its
 * sums and extremes, and for expressions that a formula can work out. All else, such as joins,
 * HAVING and functions of text, is left to SQLite, which then has few rows to work on.
 */
#pragma once

#include "query/fold.h"
#include "query/translation.h"
#include "query/wording.h"

struct folded {
    struct recipe recipe;
    struct fold_columns places;
    struct table table;
    struct column columns[MOST_COLUMNS + 1];
    char names[MOST_COLUMNS + 1][32]; /* of the hidden columns, and last of the table */
    struct module module;
};

/*
 * Describes the fold in `folded`, which was zeroed, and edits the wording. The table's own columns
 * that remain in it are not among the keys yet. If it returns false, the edits are to be reverted.
 */
bool select_reword(struct translator translator, size_t number, struct wording *wording,
                   struct folded *folded);
