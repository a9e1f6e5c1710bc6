/* The recording that a command means when it is given none. */
#pragma once

#include "base/error.h"

/*
 * The name of the recording in the current directory that was started last, whatever it is called.
 * Returns null if there is none. The caller frees it.
 */
char *recording_newest(struct error *error);
