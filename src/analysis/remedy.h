/* The command that would run a recorded job again with its threads pinned. */
#pragma once

#include "analysis/study.h"

#define REMEDY_LABEL " Try: "

/*
 * " Try: rubato mpirun -np 4 -t 2 -- ./app", with `options` among the others. It is empty for a job
 * of several programs, which no one command places. The caller frees it.
 */
char *remedy_by_pinning(const struct study *study, const char *options);
