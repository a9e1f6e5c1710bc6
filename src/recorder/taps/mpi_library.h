/*
 * The MPI library that the program uses, found while it runs. All queries are local, so the
 * recorder never sends a message.
 */
#pragma once

#include "format/tables.h"
#include "machine/mpi_abi.h"

/* Its `handle_mask` is 0 until the library is known, and if it never is. */
extern struct mpi_abi mpi_abi;

/* Both come after a successful start, and describe this process. `session` points to its handle. */
struct rank_row mpi_library_join_world(void);
struct rank_row mpi_library_join_session(word session);

/* Item `index` of an array of handles. */
static inline word mpi_handle_at(word array, size_t index)
{
    return mpi_abi.handle_mask == UINT32_MAX ? ((const uint32_t *)array)[index]
                                             : ((const word *)array)[index];
}

struct communicator {
    int rank, size;
    int partners;   /* ranks that a collective exchanges with: the remote group, or its own */
    int neighbours; /* that a neighbourhood collective sends to; -1 until asked for */
    bool is_inter;
    uint32_t id; /* the same in all its members */
};

/* These take handles that a call has just accepted. */
uint64_t mpi_library_type_size(word type);
struct communicator mpi_library_communicator(word handle);
int mpi_library_neighbours(word handle, int rank);

/* The peer's rank in the world plus one, or 0 if it has none. */
uint64_t mpi_library_world_rank(word handle, int peer, bool is_inter);

/* Whether MPI_Init has made the world. Without it, as under sessions, no peer has a rank there. */
bool mpi_library_has_world(void);

/* A hash of who the members are, which is the same on both sides of an intercommunicator. */
uint64_t mpi_library_members(word handle, struct communicator facts);

/* These take a status that a call has just filled in. */
uint64_t mpi_library_received_bytes(word status);
bool mpi_library_was_cancelled(word status);
