/*
 * For the first few rows of a large table in the order of a column. A fold counts the rows by that
 * column's rough value, which tells a bound that the wanted ones lie beyond. With that among its
 * conditions, SQLite is given few others to sort.
 */
#pragma once

#include "query/translation.h"
#include "query/wording.h"

/* Adds such a condition to the SELECT, if it has that form. */
void threshold_add(struct translator translator, const struct module *module,
                   struct wording *wording);
