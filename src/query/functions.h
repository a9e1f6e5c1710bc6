/* The functions that Rubato adds to SQLite's. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/*
 * For users: median(x), percentile(x, percent) and stddev(x). For folds, the same under this prefix
 * with a weight as last argument, and PREFIX times(x, weight): what sum() adds for so many of x.
 */
#define WEIGHTED "rubato_"

bool functions_offer(sqlite3 *connection);
