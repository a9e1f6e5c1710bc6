/* What the text views write on: a stream with a width, and lists that may be cut short. */
#pragma once

#include "views/words.h"

#include <stdio.h>

struct text_options {
    bool colour;
    bool everything; /* rather than the largest few of each list */
    size_t width;    /* 100 if 0 */
};

struct sheet {
    const struct study *study; /* may be null */
    struct words *words;
    FILE *out;
    struct text_options options;
    const char *bold, *plain;
};

struct sheet sheet_for(struct words *words, struct text_options options, FILE *out);

/* How many of a list to show, and the line that says how many were not. */
size_t sheet_shown(const struct sheet *sheet, size_t count, size_t most);
void sheet_rest(const struct sheet *sheet, size_t count, size_t most);

/* Wraps printable text, with a hanging indent as wide as the label. */
void sheet_wrap(const struct sheet *sheet, const char *label, const char *text);

/* "lmp -in in.melt   128 ranks on 4 hosts   612 s" */
const char *sheet_title(const struct sheet *sheet);
