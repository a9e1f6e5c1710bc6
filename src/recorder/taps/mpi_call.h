/* One row of mpi_calls.def, and what the taps do with it around the library's function. */
#pragma once

#include "mpi_size.h"

#include "recorder/arena.h"
#include "recorder/lane.h"

enum effect {
    EFFECT_NONE,
    EFFECT_PREPARES,      /* a persistent request, its last argument, which sends when started */
    EFFECT_STARTS,        /* such requests */
    EFFECT_COMPLETES,     /* one request, its first argument */
    EFFECT_COMPLETES_ALL, /* of an array, its second */
    EFFECT_COMPLETES_ANY,
    EFFECT_COMPLETES_SOME,
    EFFECT_CANCELS,
    EFFECT_PROBES,
    EFFECT_TAKES_MESSAGE,        /* a probe that matches */
    EFFECT_MAKES_COMMUNICATOR,   /* its last argument, or the one before its request */
    EFFECT_DERIVES_COMMUNICATOR, /* likewise, from its first, which all the members have */
    EFFECT_OPENS_FILE,
    EFFECT_USES_FILE, /* its first argument */

    /* These are also due when the call itself is not recorded. */
    EFFECT_FREES_COMMUNICATOR,
    EFFECT_STARTS_WORLD,
    EFFECT_STARTS_SESSION,
    EFFECT_FINALIZES,
    EFFECT_ABORTS,
};

struct mpi_call {
    struct call call;
    uint8_t arguments;
    bool large, sends;
    uint8_t count, type, peer, communicator; /* argument numbers, or 0 */
    size_rule *rule;
    enum effect effect;
};

/* Null while the library is unknown. */
static inline struct mpi_handles *mpi_handles_of(struct lane *lane)
{
    if (__builtin_expect(!lane->mpi, 0) && mpi_abi.handle_mask)
        lane->mpi = arena_take(sizeof(struct mpi_handles));
    return lane->mpi;
}

/* Ends a recorded call. Its arguments are read only now, and only if the library accepted them. */
void mpi_leave(struct lane *lane, const struct mpi_call *row, const word *arguments, int result);

/* For the effects from EFFECT_FREES_COMMUNICATOR on. `lane` is null if the call is not recorded. */
void mpi_before(const struct mpi_call *row, const struct lane *lane);
void mpi_after(const struct mpi_call *row, const word *arguments, int result, struct lane *lane);
