/* The text of a statement, with other words in place of some. */
#pragma once

#include "query/tokens.h"

struct edit {
    const struct token *first, *last;
    char *text;
};

struct wording {
    token_list tokens;
    ARRAY(struct edit) edits; /* a later one overrules those within it */
};

/* For the caller to free. */
char *wording_text(const struct wording *wording, const struct token *first,
                   const struct token *last);

/* Takes over the text. */
void wording_replace(struct wording *wording, const struct token *first, const struct token *last,
                     char *text);

/* Takes back all but the first `kept` edits. */
void wording_revert(struct wording *wording, size_t kept);
