/*
 * The requests of a trace, by their handles. Any thread may end what another began.
 *
 * A library may give a handle to one thread while another, whose call has just completed it, has
 * yet to note that. So a handle can stand for several requests, which a serial number tells apart.
 */
#pragma once

#include "mpi_context.h"

#include "format/chunk.h"

struct request {
    struct transfer_row begins; /* with its number; of kind 0 if untraced */
    struct context *context;
    const void *owner; /* differs between threads */
    int source, tag;   /* of a receive, as the program gave them; wildcards are negative */
    uint32_t world_source;
    bool active;
};

/* How many so far, which is the serial number of the latest. */
uint64_t mpi_requests_begun(void);

/* Gives `begun` its number, which `replaced` had. False if there is no room. */
bool mpi_request_begin(word handle, struct request *begun, struct request *replaced);

/* Makes a persistent request active, and returns what it begins. */
struct transfer_row mpi_request_start(word handle);

/* Ends what the handle stood for when `serial` requests had begun, and copies it as it was. */
bool mpi_request_end(word handle, uint64_t serial, struct request *ended);
