/* Who this process is, and whether it is worth a place in the recording. */
#pragma once

#include "base/units.h"
#include "format/tables.h"

void identity_prepare(void);
void identity_set_arguments(int argc, char **argv);
void identity_set_rank(struct rank_row rank);

/* In the child of a fork. */
void identity_restart(void);

/* False in the child of a vfork or of a bare clone, which see the parent's recorder. */
bool identity_is_this_process(void);

/* A shell, or a wrapper such as `env`. */
bool identity_only_starts_others(void);

/* The user named this program to `rubato run` or to a launcher, and it is no shell. */
bool identity_is_chosen(void);

/* Helper processes come in thousands, so only ranks, chosen and busy processes are written. */
bool identity_is_kept(void);

/* For a process that is busy elsewhere than on a CPU. */
void identity_keep(void);

/* Whether it falls to this process to finish the recording: it is rank 0, or has no rank. */
bool identity_finishes(void);

/* Tells this process's blocks from all others, also from those of the program that it replaced. */
uint64_t identity_writer(void);

const char *identity_host(void);

/* Adds to the outbox what it has not been told yet. */
void identity_describe(bool tries_counters);

/* Tells the user once for the whole job, if standard error is still what it was. Null is fine. */
void identity_complain(const char *failure);
