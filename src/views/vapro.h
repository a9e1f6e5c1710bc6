/* Vapro's relative-performance logs: log2_RANK.txt for computation, log3_RANK.txt for messages. */
#pragma once

#include "views/export.h"

/* Writes a directory. Ranks of later worlds are numbered after the first's. */
export_writer vapro_export;
