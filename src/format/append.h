/* Adds a block to a file of a recording. For commands; the recorder has its own way out. */
#pragma once

#include "base/error.h"
#include "format/block.h"

/* The files of a recording. Each host's is its name followed by HOST_SUFFIX or TRACE_SUFFIX. */
#define CLAIM_FILE "run.id"
#define LAUNCH_FILE "launch.blocks"
#define SYMBOLS_FILE "symbols.blocks"
#define HOST_SUFFIX ".host.blocks"
#define BLOCKS_SUFFIX ".blocks"
#define TRACE_SUFFIX ".trace"

/* Whatever the host is called, this is a file in the directory, and no hidden one. */
void host_file_path(const char *directory, const char *host, const char *suffix, char *path,
                    size_t capacity);

bool append_block(const char *directory, const char *file, const struct block *block,
                  const struct tables *tables, struct error *error);
bool append_encoded(const char *path, const uint8_t *bytes, size_t size, struct error *error);
