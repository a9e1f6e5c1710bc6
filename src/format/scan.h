/*
 * Finds the whole blocks in the files of one recording, for the reader alone. It also refuses files
 * that would take far more time or memory to read than their size suggests.
 */
#pragma once

#include "base/error.h"
#include "format/block.h"

#include <sys/types.h>

struct found_block {
    struct block block;
    off_t offset;   /* of its tables */
    bool malformed; /* its checksum holds, but its tables do not decode */
};

/* Returns false, with an error, to end the scan. */
typedef bool block_taker(void *context, const struct found_block *found, struct error *error);

struct scan;

struct scan *scan_start(void);

/* Reads the file as far as it reaches now. A second link to a file already read gives nothing. */
bool scan_file(struct scan *scan, const char *path, block_taker *take, void *context,
               struct error *error);

uint64_t scan_damaged_bytes(const struct scan *scan);
void scan_end(struct scan *scan);
