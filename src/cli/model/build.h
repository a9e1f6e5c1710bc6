/* Compiles the user's sources with the user's flags, and links them in a temporary directory. */
#pragma once

#include "model/source.h"

struct unit {
    char *file, *directory;
    word_list command; /* the compiler and its flags, without input and output */
};

struct build {
    word_list files;      /* sources, or one program; borrowed */
    char **flags;         /* null-terminated, or null */
    const char *compiler; /* or null */
    const char *database; /* compile_commands.json, or null */

    char *title; /* for messages */
    ARRAY(struct unit) units;
    word_list plain_flags;
};

/* The compiler's own messages go to standard error. */
struct image *build_image(struct build *build, struct error *error);

/* For `struct source`. */
const word_list *build_flags_for(void *context, const char *file);

void build_free(struct build *build);
