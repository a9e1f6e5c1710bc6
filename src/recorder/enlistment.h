/* `RUBATO_BLOCKED` without `rubato run`: the recorder finds its process an observer. */
#pragma once

#include <sys/types.h>

/*
 * As the recorder loads. If it is asked to, has the host's observer follow this process, and
 * returns that observer's pid and the recording's directory. Otherwise returns 0.
 */
pid_t enlistment_begin(const char **directory);
