/* Random rows for every table of tables.def, whatever columns it has. */
#pragma once

#include "format/tables.h"

/* Up to `most` rows in each table, within the reader's rules. Release with `tables_free`. */
struct tables random_tables(uint64_t *seed, size_t most);

/* Checks that `expected` is what `actual` holds beyond `seen`, whose counts it then advances. */
void assert_rows_follow(const struct tables *actual, const struct tables *expected,
                        struct tables *seen);

/* Checks that `actual` has no rows beyond `seen`. */
void assert_no_more_rows(const struct tables *actual, const struct tables *seen);
