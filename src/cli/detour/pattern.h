/* Which functions a user means by NAME[@MODULE]. */
#pragma once

#include <stdbool.h>

struct pattern {
    char *name;
    char *module; /* or null */
    char *clue;   /* what a symbol must contain, so that few need demangling */
    bool is_glob;
};

struct pattern pattern_parse(const char *text);
void pattern_free(struct pattern *pattern);

/* A glob keeps out of the libraries of languages and of MPI, unless it names one. */
bool pattern_covers(const struct pattern *pattern, const char *path);

struct symbol_context {
    bool is_runtime, has_fortran;
};

/* What the function is to be called if it matches, else null. The caller frees it. */
char *pattern_match(const struct pattern *pattern, const char *symbol,
                    struct symbol_context context);
