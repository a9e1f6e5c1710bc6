/* --trace: which threads keep their events, and the way from their spools to the host's file. */
#pragma once

#include "recorder/lane.h"

/* Reads the variables, as the recorder starts. */
void tracing_prepare(void);

/* In the child of a fork. */
void tracing_restart(void);

/* Gives a new lane its spool, if this process is traced. */
void tracing_equip(struct lane *lane);

/* Whether the time that was asked for has passed. */
bool tracing_is_over(void);

/*
 * The collector's. Writes the full pages, or `everything`, and adds the rows that describe them to
 * the outbox. Returns false if that must be sent first; call it again then.
 */
bool tracing_collect(bool everything, bool keeps_descriptor);
