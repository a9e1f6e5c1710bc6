/* The words of a statement, cut as SQLite cuts them. */
#pragma once

#include "base/array.h"

#include <stdbool.h>

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,   /* a keyword or a name */
    TOKEN_QUOTED, /* a name in quotes or brackets */
    TOKEN_VALUE,  /* a number, text, blob or parameter */
    TOKEN_SYMBOL,
};

struct token {
    enum token_kind kind;
    const char *start;
    size_t length;
};

typedef ARRAY(struct token) token_list;

/* The first token of some text, past spaces and comments. */
struct token token_at(const char *sql);

/* All of them, followed by a few of kind TOKEN_END. They point into `sql`. */
token_list tokens_cut(const char *sql);

/* Whether it is one of some keywords or symbols, given with spaces between them. */
bool token_is(const struct token *token, const char *choices);

/* Without its quotes. The length is 0 if it is no name. */
struct token token_name(const struct token *token);
bool token_names(const struct token *token, const char *name);
bool tokens_name_alike(const struct token *a, const struct token *b);
