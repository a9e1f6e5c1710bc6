/*
 * Pairs the marks that a thread's probed functions and regions leave in a trace. Viewers need them
 * nested, so the end of one also ends those begun within it, and an end by itself is passed over.
 */
#pragma once

#include "analysis/study.h"

struct open_zone {
    uint32_t site; /* of its entry */
    uint64_t start_ns;
};

/* Zeroed at first, but for the first three. */
struct nesting {
    const struct study *study;
    void (*close)(void *context, struct open_zone zone, uint64_t end_ns);
    void *context;
    ARRAY(struct open_zone) open;
};

/* Takes an event whose site is a mark. Returns whether it begins a zone. */
bool nesting_mark(struct nesting *nesting, uint32_t site, uint64_t time_ns);

/* Closes all that are open, and may then be used for another thread. */
void nesting_end(struct nesting *nesting, uint64_t time_ns);
