/* Runs a user's SQL, which can read the recording and tables of its own, and touch nothing else. */
#pragma once

#include "query/fault.h"

struct question {
    const char *sql; /* one or more statements */
    bool is_plain;   /* SQLite is given every row, and nothing is folded */
    bool has_one_result;

    /* Steps through `rows`, whose columns are called like those of `named`. */
    bool (*take)(void *context, sqlite3_stmt *named, sqlite3_stmt *rows, struct error *error);
    void *context;
};

/* Dismisses the database's team as soon as it is not needed, and in any case. */
bool question_answer(const struct question *question, struct database *database,
                     struct fault *fault);
