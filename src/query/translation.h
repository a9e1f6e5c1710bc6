/* Turns expressions of SQL over one large table into the terms of a formula. */
#pragma once

#include "query/database.h"
#include "query/syntax.h"

struct translator {
    struct database *database;
    const struct select *selection;
    const struct origin *origin; /* of the table */
    struct relation *relation;
    struct formula *formula;
};

/* What an expression depends on. */
struct dependence {
    column_set columns;             /* of the table */
    bool is_foreign;                /* on anything else, or on more than one row */
    bool has_aggregate, has_window; /* outside its subqueries */
};

struct dependence translator_survey(const struct translator *translator,
                                    const struct phrase *phrase);

bool translator_is_aggregate(const struct translator *translator, const struct phrase *phrase);

/*
 * Returns false, with the formula as it was, unless the expression is a number that a term gives
 * exactly as SQLite would. A term that may be of either type is refused unless `may_be_mixed`.
 */
bool translate(const struct translator *translator, const struct phrase *phrase, bool may_be_mixed,
               term_id *term);

/* The value of a constant that is a small integer; else 0. */
int translate_small(const struct translator *translator, const struct phrase *phrase);

/* A term with the same value where that is a real, and NULL elsewhere. */
term_id translate_reals(struct formula *formula, term_id term);
