/*
 * The socket and core of each CPU, for the recorder, which cannot load hwloc. Like hwloc's logical
 * numbers they count from 0 in order of lowest CPU, and cores run through one socket after another.
 * Nothing here allocates.
 */
#pragma once

#include "machine/event_request.h"

struct seat {
    short socket, core; /* ANYWHERE for a CPU that is not known */
    short core_in_socket;
};

struct seats {
    struct seat of_cpu[CPU_SETSIZE];
};

void seats_read(struct seats *seats);

static inline struct seat seat_of(const struct seats *seats, int cpu)
{
    return cpu >= 0 && cpu < CPU_SETSIZE ? seats->of_cpu[cpu]
                                         : (struct seat){ANYWHERE, ANYWHERE, ANYWHERE};
}

/* After a socket's number, a core may also be numbered within that socket. */
static inline bool seat_is_requested(struct seat seat, const struct event_request *request)
{
    return (request->socket == ANYWHERE || request->socket == seat.socket) &&
           (request->core == ANYWHERE || request->core == seat.core ||
            (request->socket != ANYWHERE && request->core == seat.core_in_socket));
}

/* Returns false if no CPU is where the request wants its samples. */
bool seats_check(const struct seats *seats, const struct event_request *request,
                 struct error *error);
