/* Which directory this process records into, as the RUBATO_* variables say. */
#pragma once

#include "base/error.h"

/*
 * Called once, as the library loads: notes the variables and the working directory, which the
 * program may change later. Runs in every process, so it is quick and creates nothing.
 * Returns false if recording is turned off.
 */
bool destination_prepare(void);

/* Whether the user named this very process on the command line of `rubato run`. */
bool destination_chose_us(void);

/*
 * Called before the first write: makes the directory or joins the run that owns it, and returns
 * its absolute path. Returns null if it belongs to another run or cannot be written.
 * May run in any thread, also in a signal handler: no malloc, no stdio streams, little stack.
 */
const char *destination_open(struct error *error);
