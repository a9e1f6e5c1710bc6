/*
 * Vapro's logs: log2_RANK.txt and log3_RANK.txt with the relative performance of computation and
 * messages, and for a traced rank log0_RANK.txt and log1_RANK.txt with their every execution.
 */
#pragma once

#include "views/export.h"

/* Writes a directory. Ranks of later worlds are numbered after the first's. */
export_writer vapro_export;
