/* What the MPI tap remembers about handles, so that it seldom has to ask the library. */
#pragma once

#include "mpi_library.h"

#include "base/shared.h"
#include "format/chunk.h"
#include "recorder/graph.h"

#include <sched.h>

/* Go up before a handle of the kind is freed, because its value may come back as another's. */
extern uint32_t mpi_types_freed, mpi_communicators_freed;

struct known_type {
    word handle;
    uint32_t freed; /* `mpi_types_freed` plus one, when it was looked up */
    uint64_t size;
};

struct known_communicator {
    word handle;
    uint32_t freed;
    struct communicator facts;
};

struct begun_transfer {
    word request;
    uint64_t awaited;
};

/* One lane's. Zeroed, it knows nothing. */
struct mpi_handles {
    struct known_type type; /* the last used of each */
    struct known_communicator communicator;
    const struct fragment *pending; /* the last transfer begun, which a wait is taken to be for */
    struct map types, communicators;
    struct begun_transfer begun[16]; /* by a hash of the request */

    /* For a trace: the requests that the present call was given, and after them statuses. */
    word *scratch;
    size_t scratch_size, saved_requests;
    uint64_t saved_serial; /* of the latest request when those were saved */
};

/* The item for a handle, zeroed if new, or null if there is no room. */
void *mpi_item(struct map *map, word handle, size_t size);

extern bool mpi_locked;

/* Around the use of a map that all threads share. */
static inline void mpi_lock(void)
{
    while (__atomic_test_and_set(&mpi_locked, __ATOMIC_ACQUIRE))
        sched_yield();
}

static inline void mpi_unlock(void)
{
    __atomic_clear(&mpi_locked, __ATOMIC_RELEASE);
}

void mpi_recall_type(struct mpi_handles *handles, word handle);
void mpi_recall_communicator(struct mpi_handles *handles, word handle);

static inline uint64_t mpi_type_size(struct mpi_handles *handles, word argument)
{
    word handle = argument & mpi_abi.handle_mask;
    if (handles->type.handle != handle || handles->type.freed != PEEK(mpi_types_freed) + 1)
        mpi_recall_type(handles, handle);
    return handles->type.size;
}

/* Holds until the next call. */
static inline struct communicator *mpi_communicator(struct mpi_handles *handles, word argument)
{
    word handle = argument & mpi_abi.handle_mask;
    if (handles->communicator.handle != handle ||
        handles->communicator.freed != PEEK(mpi_communicators_freed) + 1)
        mpi_recall_communicator(handles, handle);
    return &handles->communicator.facts;
}

/* The same without asking the library; null if this lane has not used it since one was freed. */
static inline const struct communicator *
mpi_communicator_if_known(const struct mpi_handles *handles, word argument)
{
    word handle = argument & mpi_abi.handle_mask;
    const struct known_communicator *known = &handles->communicator;
    if (known->handle != handle)
        known = map_get(&handles->communicators, map_key(0, handle));
    bool holds = known && known->freed &&
                 (handle == mpi_abi.world || known->freed == PEEK(mpi_communicators_freed) + 1);
    return holds ? &known->facts : NULL;
}

/* How much a call moves. */
struct transfer {
    uint64_t size; /* sent or received, which is what decides its time */
    uint64_t sent;
};

/*
 * Persistent requests and files can be used by any thread. Nothing is forgotten: the library
 * reuses handles, and whatever makes one anew overwrites what was known of it.
 */
void mpi_remember_request(word handle, struct transfer transfer);
struct transfer mpi_request(word handle);
void mpi_remember_file(word handle, const char *name);
const char *mpi_file_name(word handle); /* "" if unknown; one pointer for one name */
