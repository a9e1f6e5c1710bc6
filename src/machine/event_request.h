/*
 * What to sample, where and how often, in the grammar of PaRSEC's PINS: a comma-separated list of
 * [S n|*:][C n|*:][F amount[unit]:]NAME. Nothing here allocates.
 */
#pragma once

#include "base/units.h"
#include "machine/event_name.h"

enum {
    MOST_SAMPLED = 64,
    ANYWHERE = -1,
};

/* Without an F. */
#define USUAL_PERIOD (10 * MILLISECOND)

/* A finer period is raised to this: a sample takes a sleeping thread a good part of it. */
#define SHORTEST_PERIOD (50 * MICROSECOND)

struct event_request {
    char name[EVENT_NAME_SIZE];
    int socket, core;   /* or ANYWHERE */
    uint64_t tasks;     /* a sample after this many, or 0 */
    nanoseconds period; /* as written, or 0 */
};

struct event_requests {
    size_t count;
    struct event_request items[MOST_SAMPLED];
};

/* Empty items and repetitions are passed over. The names are not looked up. */
bool event_requests_parse(const char *list, struct event_requests *requests, struct error *error);
