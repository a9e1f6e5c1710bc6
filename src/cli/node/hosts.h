/* The hosts that a job may use: those that the user names, or the batch system's. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct host {
    char *name;
    size_t slots; /* the most ranks that it takes; 0 if not said */
};

struct hosts {
    ARRAY(struct host) named; /* each once; empty if the launcher is to find them */
    size_t count;             /* at least 1 */
    bool are_elsewhere;       /* some may be other than this one */
};

/* `list` is "a,b:4", and `file` has one a line; both may be null. The caller frees either way. */
bool hosts_find(const char *list, const char *file, struct hosts *hosts, struct error *error);
void hosts_free(struct hosts *hosts);

bool hosts_are_slurms(void);
