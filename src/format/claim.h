/*
 * Which run owns a recording. The first process creates CLAIM_FILE exclusively, which is atomic on
 * NFS and Lustre too, and the others compare. Nothing here allocates or needs much stack.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct claim {
    uint64_t run;
    /*
     * The run of the plain processes around a launch, or 0. It lets the ranks and the script or
     * `timeout` that started their launcher share a recording, whichever writes first.
     */
    uint64_t around;
};

/* Makes the directory or takes an empty one, or joins it if the same run has. */
bool claim_directory(const char *directory, struct claim claim, struct error *error);

/* Says that the directory is another run's. Returns false. */
bool claim_refuse(const char *directory, struct error *error);
