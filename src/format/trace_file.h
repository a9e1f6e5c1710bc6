/* Finds and reads the chunks in a host's trace file, which may be damaged or still growing. */
#pragma once

#include "base/error.h"
#include "format/chunk.h"

#include <sys/types.h>

struct stored_chunk {
    struct block block;
    struct chunk_summary summary;
    off_t offset;     /* of the block */
    const char *path; /* the caller's */
    bool unreadable;  /* for whoever reads it to set */
};

typedef ARRAY(struct stored_chunk) chunk_list;

/* Appends them in the file's order, having read only their headers. A missing file has none. */
void trace_file_list(const char *path, chunk_list *chunks);

struct chunk_reader;

struct chunk_reader *chunk_reader_new(void);
void chunk_reader_free(struct chunk_reader *reader);

/* Returns false if the chunk is damaged. */
bool chunk_load(struct chunk_reader *reader, const struct stored_chunk *chunk);

/* Of the loaded chunk: a value for each of its events or transfers. False if it is malformed. */
bool chunk_column(struct chunk_reader *reader, enum chunk_column column, uint64_t *values);
