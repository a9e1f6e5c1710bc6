/* A block: the checksummed unit in which recordings are written. Nothing here allocates. */
#pragma once

#include "base/units.h"
#include "format/tables.h"

#include <stddef.h>

enum {
    FORMAT_VERSION = 1,
    BLOCK_HEADER_SIZE = 48,
    BLOCK_LIMIT = 16 << 20, /* bytes of tables; the recorder writes at most 1 MB */
};

enum block_kind {
    BLOCK_PROCESS = 1,  /* from the recorder */
    BLOCK_LAUNCH = 2,   /* from `rubato run` */
    BLOCK_SYMBOLS = 3,  /* from whoever first looked the names up, or corrected the clocks */
    BLOCK_TRACE = 4,    /* holds a chunk, and no tables */
    BLOCK_SCHEDULE = 5, /* from the observer of `--blocked` */
};

struct block {
    uint16_t version;
    uint16_t kind;
    uint32_t size;     /* of the tables that follow the header */
    uint32_t sequence; /* counts a writer's blocks from 0, so that a gap shows */
    uint64_t writer;
    nanoseconds start_ns, end_ns;
};

/*
 * Writes header and tables to `buffer`, and returns their size, or 0 if they do not fit.
 * `version` and `size` are filled in. A null text is written as "".
 */
size_t block_encode(const struct block *block, const struct tables *tables, uint8_t *buffer,
                    size_t capacity);

/* Writes the header before a body that is in place. `size` counts both, and is returned. */
size_t block_seal(const struct block *block, uint8_t *buffer, size_t size);

/* Returns false unless `bytes` start with an undamaged header, of any version. */
bool block_check_header(const uint8_t *bytes, size_t available, struct block *block);

/* Returns false unless `bytes` start with a whole, undamaged block. */
bool block_check(const uint8_t *bytes, size_t available, struct block *block);

/* Where a block may start in `bytes`, or null. */
const uint8_t *block_search(const uint8_t *bytes, size_t available);
