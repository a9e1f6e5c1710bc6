/* The known names that are closest to one that is not known. Nothing here allocates. */
#pragma once

#include "base/error.h"

enum {
    NEAR_NAMES = 3,
    NEAR_NAME_SIZE = 160
};

/* Set `wanted`, and zero the rest. */
struct near_names {
    const char *wanted;
    unsigned count, distances[NEAR_NAMES];
    char names[NEAR_NAMES][NEAR_NAME_SIZE];
};

void near_names_consider(struct near_names *near, const char *known);

/* Appends "; near matches: A, B" to the error, if there are any. Returns false. */
bool near_names_suggest(const struct near_names *near, struct error *error);
