/*
 * Finds the whole blocks in a file, for the reader alone. It also refuses files that would take far
 * more time to read than what they hold suggests.
 */
#pragma once

#include "base/error.h"
#include "format/block.h"

#include <sys/types.h>

struct found_block {
    struct block block;
    off_t offset; /* of its header */
    const uint8_t *tables;
};

/* Returns false, with an error, to end the scan. */
typedef bool block_taker(void *context, const struct found_block *found, struct error *error);

/* Of all the files of one recording, which several threads may scan at once. Starts zeroed. */
struct scan_totals {
    uint64_t sound_bytes, damaged_bytes;
    uint64_t promised_bytes; /* by headers whose tables then failed their checksum */
};

/* Reads the file as far as it reaches now, and advances the progress by its bytes. */
bool scan_file(const char *path, struct scan_totals *totals, block_taker *take, void *context,
               struct error *error);
