/* Where some SQL is wrong, and what its writer may have meant. */
#pragma once

#include "query/database.h"

struct fault {
    struct error error;
    const char *at; /* in the SQL; null if the fault is not there */
    size_t length;
};

/* After SQLite has refused the statement that `sql` begins with. Returns false. */
bool fault_describe(const struct database *database, const char *sql, struct fault *fault);

/* How a terminal shows the place. The texts are printable, and the caller's to free. */
struct fault_place {
    size_t line; /* from 1 */
    char *excerpt, *marks;
};

struct fault_place fault_place(const char *sql, const struct fault *fault);
