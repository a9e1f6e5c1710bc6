/* Vapro's relative-performance logs: log2_RANK.txt for computation, log3_RANK.txt for messages. */
#pragma once

#include "analysis/study.h"

/* The directory exists and is empty. Ranks of later worlds are numbered after the first's. */
bool vapro_export(const struct study *study, const char *directory, struct error *error);
