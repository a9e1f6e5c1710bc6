/* Makes a recording of an OTF2 trace, such as Score-P and EZTrace write. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/*
 * `directory` is empty, and may be left half full on failure. `left_out` counts the locations that
 * are no threads of the job, such as a GPU's streams.
 */
bool otf2_import(const char *anchor, const char *directory, size_t *left_out, struct error *error);
