/* The process that `rubato noise` aims at: always the user's own, alive, and on this host. */
#pragma once

#include "base/error.h"
#include "base/units.h"
#include "machine/ancestry.h"

bool target_by_pid(pid_t pid, struct ancestor *target, struct error *error);

/* Waits for the rank to appear in a live recording. A null `directory` means the newest. */
bool target_by_rank(uint64_t rank, const char *directory, nanoseconds patience,
                    struct ancestor *target, struct error *error);

/* The CPU that the target was last on, or -1 once it has ended. */
int target_cpu(const struct ancestor *target);
