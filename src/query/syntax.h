/*
 * The structure of one SELECT of a statement that SQLite has accepted. It knows as much of the
 * grammar as folding needs, and refuses the rest.
 */
#pragma once

#include "query/tokens.h"

enum form {
    FORM_VALUE,
    FORM_NAME,     /* of one to three words with dots between them */
    FORM_SUBQUERY, /* in its parentheses */
    FORM_GROUP,    /* parentheses around one expression */
    FORM_PREFIX,   /* `word` is the operator */
    FORM_INFIX,    /* likewise */
    FORM_IS_NULL,
    FORM_BETWEEN,
    FORM_IN,     /* the operand, then the members of the list */
    FORM_CASE,   /* any operand, the pairs of WHEN and THEN, and any ELSE */
    FORM_CAST,   /* `word` begins the type */
    FORM_CALL,   /* `word` is the function */
    FORM_WINDOW, /* a call with OVER, and all the expressions in that */
    FORM_OTHER,
};

struct phrase {
    enum form form;
    const struct token *first, *last, *word;
    struct phrase *parts, *next;
    size_t part_count;
    bool is_negated, is_distinct, has_operand;
    struct phrase *filter; /* of a call */
};

/* An item of FROM that is a plain name, and that no outer join can replace with NULLs. */
struct origin {
    const struct token *table, *alias; /* the same if there is no alias */
};

struct select {
    bool is_distinct, is_grouped;
    bool is_nested; /* in an expression, whose names it may use */
    ARRAY(struct origin) origins;
    ARRAY(const struct token *) shared; /* the columns of USING */

    /* The parts of these are the expressions of some clauses. */
    struct phrase outputs; /* the results, HAVING and ORDER BY */
    struct phrase inputs;  /* ON, the arguments of tables, and GROUP BY */
    struct phrase *where;

    size_t from_items;
    ARRAY(const struct token *) aliases; /* of the results */
    const struct phrase *first_order;    /* of ORDER BY, or null */
    struct phrase limit;                 /* its parts are the LIMIT and the OFFSET, in any order */

    ARRAY(struct phrase *) phrases;
};

/* `select` is that keyword, among `tokens`. The selection must be freed whatever the outcome. */
bool select_parse(const token_list *tokens, const struct token *select, struct select *selection);
void select_free(struct select *selection);
