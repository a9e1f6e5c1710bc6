/*
 * The tasks of one launch that share a piece of work; machine/mpi_team.h joins one. One thread at a
 * time may call any of this. A task that dies takes the others with it, by the launcher.
 */
#pragma once

#include "base/error.h"
#include "base/parcel.h"

struct team {
    size_t rank, size;

    /* Between two different tasks. Sending waits for the receiver; parcels arrive in order. */
    void (*send)(size_t to, const struct parcel *parcel);
    struct parcel (*receive)(size_t from);
    void (*broadcast)(size_t from, struct parcel *parcel);
};

/* A process that works by itself. */
extern const struct team TEAM_OF_ONE;

/* Every task must make the calls below, in the same order. */

/* Replaces the other tasks' parcels with that of task `from`. */
void team_broadcast(const struct team *team, size_t from, struct parcel *parcel);

/* Is given each task's parcel in the order of their ranks, and may not keep it. */
typedef void parcel_taker(void *context, size_t from, struct parcel *parcel);

/* Task 0 takes all parcels, one at a time and its own first. Frees `own`. */
void team_gather(const struct team *team, struct parcel *own, parcel_taker *take, void *context);

/* The same, but every task takes them. */
void team_share(const struct team *team, struct parcel *own, parcel_taker *take, void *context);

/* Whether every task is `done`. If not, all get the error of the first that is not. */
bool team_agree(const struct team *team, bool done, struct error *error);
