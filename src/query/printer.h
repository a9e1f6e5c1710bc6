/* Writes the rows of a statement as they come, in bounded memory. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>
#include <stdio.h>

enum print_format {
    PRINT_TABLE,
    PRINT_CSV,
    PRINT_JSON,
};

struct printer {
    enum print_format format;
    FILE *out;
    const char *name; /* of that, for messages */
    bool is_terminal, has_colour;
    void (*before_writing)(void); /* may be null */
    size_t results;               /* printed so far */
};

/* As a question's `take`. Writes whole rows only, and none if a short result ends in an error. */
bool printer_print(void *printer, sqlite3_stmt *named, sqlite3_stmt *rows, struct error *error);
