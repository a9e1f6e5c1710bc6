/*
 * The conditions that SQLite offers to a table. They only narrow down which rows it is given, and
 * SQLite tests those again; so one that is not understood is left out, and the answer stays right.
 */
#pragma once

#include "query/shelf.h"
#include "query/table.h"

#include <sqlite3.h>

/* Chooses some, and says what they save. `is_held` if the rows are on a shelf already. */
int constraints_choose(const struct table *table, bool is_held, sqlite3_index_info *offer);

/* What was chosen, and the values for one scan. */
struct constraints {
    const struct table *table;
    const struct dictionary *dictionary;
    const char *chosen;
    sqlite3_value **values;
    size_t count;
};

struct formula constraints_formula(const struct constraints *constraints);

/* The fewest rows that an index finds. Its `cells` are null if no index helps. */
struct shelf_range constraints_find(const struct constraints *constraints, struct shelf *shelf);
