/* Adds a block to a file of a recording. For commands; the recorder has its own way out. */
#pragma once

#include "base/error.h"
#include "format/block.h"

/* The files of a recording. Each host's is its name followed by HOST_SUFFIX. */
#define CLAIM_FILE "run.id"
#define LAUNCH_FILE "launch.blocks"
#define SYMBOLS_FILE "symbols.blocks"
#define HOST_SUFFIX ".host.blocks"
#define BLOCKS_SUFFIX ".blocks"

bool append_block(const char *directory, const char *file, const struct block *block,
                  const struct tables *tables, struct error *error);
