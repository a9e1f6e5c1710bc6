/*
 * A file of `key = value` lines that stands for RUBATO_ variables: `trace` for RUBATO_TRACE. The
 * keys of PaRSEC's mca-params.conf stand for their counterparts. Nothing here allocates.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum {
    CONFIG_LIMIT = 64 << 10, /* bytes */
    MOST_SETTINGS = 1024,
};

/* A key that comes again takes its last value, but lists of events and functions add up. */
struct setting {
    const char *key;   /* as it was first written */
    const char *value; /* "0" for false, no and off */
    unsigned line;
    char variable[64]; /* "" for a key that needs none */
};

/* Large, so keep it static. */
struct config {
    size_t count;
    struct setting settings[MOST_SETTINGS];
    char text[CONFIG_LIMIT + 2], values[2 * CONFIG_LIMIT];
};

bool config_read(const char *path, struct config *config, struct error *error);

/* For a preloaded recorder: has the file that CONFIG_VARIABLE names stand behind the variables. */
void config_adopt(void);

/* Why that file could not be adopted, or null. */
const char *config_failure(void);

/* What that file gives a variable, or null. */
const char *config_value(const char *variable);
