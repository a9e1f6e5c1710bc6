/*
 * Communicators as a trace needs them: told apart even from their own duplicates, with no message.
 * All members derive communicators from one parent in the same order, so each counts for itself.
 * Threads may use different parents in any order.
 */
#pragma once

#include "mpi_handles.h"

struct context {
    word handle;
    uint32_t id;      /* 0 once it is freed */
    uint32_t members; /* of both groups */
    int partners;
    bool is_inter;
    uint64_t peers[32]; /* recently asked for: a rank plus one, and below it that in the world */
};

/* Of a communicator that the library has accepted. Null if there is no memory. It stays put. */
struct context *mpi_context(word argument);

/* For a new communicator, which has the members of `like`. `parent` may be null. */
void mpi_context_made(word handle, word like, const struct context *parent);
void mpi_context_freed(word handle);

uint32_t mpi_context_translate(struct context *context, int peer);

/* The peer's rank in the world plus one, or 0 if it has none. */
static inline uint32_t mpi_context_peer(struct context *context, int peer)
{
    return peer < 0 || peer >= context->partners ? 0
           : context->id == WORLD_COMMUNICATOR   ? (uint32_t)peer + 1
                                                 : mpi_context_translate(context, peer);
}
