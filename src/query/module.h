/* A table as SQLite sees it: a virtual table that can only be read. */
#pragma once

#include "query/shelf.h"
#include "query/table.h"

#include <sqlite3.h>

struct module {
    struct relation *relation;
    const struct table *table; /* the relation's, or else that of a fold of it */

    /* What the statements prepared since `module_reset` ask of it. */
    bool is_used;
    column_set used;

    bool is_held; /* all its rows are on the shelf */
    struct shelf shelf;
    size_t scans;
};

/* The module must stay where it is until it is withdrawn, or the connection is closed. */
bool module_offer(sqlite3 *connection, struct module *module);
void module_withdraw(sqlite3 *connection, struct module *module);

/* Forgets its use, and its rows unless they are a fold's. */
void module_reset(struct module *module);

/* "(rank INTEGER, ...)", for the caller to free with `sqlite3_free`. */
char *module_columns(const struct table *table);
