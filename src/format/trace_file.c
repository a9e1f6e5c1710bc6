#include "format/trace_file.h"

#ifdef HAVE_ZSTD

#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum {
    HEAD_SIZE = BLOCK_HEADER_SIZE + sizeof(struct chunk_summary),
    SEARCH_STEP = 1 << 16,
};

static bool parse_head(const uint8_t *bytes, size_t available, struct stored_chunk *chunk)
{
    if (available < HEAD_SIZE || !block_check_header(bytes, available, &chunk->block))
        return false;
    memcpy(&chunk->summary, bytes + BLOCK_HEADER_SIZE, sizeof chunk->summary);
    return chunk->block.kind == BLOCK_TRACE && chunk->block.version <= FORMAT_VERSION &&
           chunk->block.size >= sizeof chunk->summary &&
           chunk->block.size <= CHUNK_LIMIT - BLOCK_HEADER_SIZE &&
           chunk->block.start_ns <= chunk->block.end_ns && chunk->summary.events &&
           chunk->summary.events <= CHUNK_EVENTS && chunk->summary.transfers <= CHUNK_TRANSFERS;
}

/* Where the first header from `offset` on lies, or -1. */
static off_t search(int descriptor, off_t offset)
{
    uint8_t *bytes = memory_resize(NULL, SEARCH_STEP + HEAD_SIZE, 1);
    off_t found = -1;
    for (ssize_t size; found < 0 && (size = pread(descriptor, bytes, SEARCH_STEP + HEAD_SIZE,
                                                  offset)) >= HEAD_SIZE;
         offset += SEARCH_STEP) {
        const uint8_t *end = bytes + size;
        for (const uint8_t *at = bytes; found < 0 && (at = block_search(at, (size_t)(end - at)));
             at++)
            if (parse_head(at, (size_t)(end - at), &(struct stored_chunk){0}))
                found = offset + (at - bytes);
    }
    free(bytes);
    return found;
}

/* Others append right after a write that was cut short, so the search starts within that one. */
static void list_descriptor(int descriptor, off_t end, const char *path, chunk_list *chunks)
{
    off_t searched = 0;
    for (off_t offset = 0; offset >= 0 && offset != end;) {
        uint8_t head[HEAD_SIZE];
        struct stored_chunk chunk = {.offset = offset, .path = path};
        if (pread(descriptor, head, sizeof head, offset) == sizeof head &&
            parse_head(head, sizeof head, &chunk) &&
            offset + BLOCK_HEADER_SIZE + chunk.block.size <= end) {
            *ARRAY_ADD(chunks) = chunk;
            searched = offset + 1;
            offset += BLOCK_HEADER_SIZE + chunk.block.size;
        } else {
            offset = search(descriptor, searched);
            searched = offset + 1;
        }
    }
}

void trace_file_list(const char *path, chunk_list *chunks)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
        list_descriptor(descriptor, status.st_size, path, chunks);
    }
    close(descriptor);
}

struct chunk_reader {
    ZSTD_DCtx *decompressor;
    const char *path; /* of the open file, or null */
    int descriptor;
    struct chunk_summary summary;
    const uint8_t *columns[CHUNK_COLUMNS];
    uint8_t plane[CHUNK_TRANSFERS];
    ARRAY(uint8_t) bytes;
};

struct chunk_reader *chunk_reader_new(void)
{
    struct chunk_reader *reader = memory_zeroed(1, sizeof *reader);
    if (!(reader->decompressor = ZSTD_createDCtx()))
        memory_exhausted();
    reader->descriptor = -1;
    return reader;
}

static void close_file(struct chunk_reader *reader)
{
    if (reader->descriptor >= 0)
        close(reader->descriptor);
}

void chunk_reader_free(struct chunk_reader *reader)
{
    if (!reader)
        return;
    close_file(reader);
    ZSTD_freeDCtx(reader->decompressor);
    free(reader->bytes.items);
    free(reader);
}

static size_t plane_size(const uint8_t *plane)
{
    return plane[0] | (size_t)plane[1] << 8;
}

/* A later version may add columns after these. */
static bool find_columns(struct chunk_reader *reader, size_t size)
{
    const uint8_t *bytes = reader->bytes.items;
    size_t at = HEAD_SIZE;
    for (size_t column = 0; column < CHUNK_COLUMNS; column++) {
        if (at >= size || bytes[at] > sizeof(uint64_t))
            return false;
        reader->columns[column] = bytes + at;
        for (size_t planes = bytes[at++]; planes; planes--) {
            if (at + sizeof(uint16_t) > size)
                return false;
            at += sizeof(uint16_t) + plane_size(bytes + at);
        }
    }
    return at <= size;
}

bool chunk_load(struct chunk_reader *reader, const struct stored_chunk *chunk)
{
    if (reader->path != chunk->path) {
        close_file(reader);
        reader->descriptor = open(reader->path = chunk->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    size_t size = BLOCK_HEADER_SIZE + chunk->block.size;
    if (size > reader->bytes.capacity)
        reader->bytes.items = memory_resize(reader->bytes.items, reader->bytes.capacity = size, 1);
    reader->summary = chunk->summary;
    return pread(reader->descriptor, reader->bytes.items, size, chunk->offset) == (ssize_t)size &&
           block_check(reader->bytes.items, size, &(struct block){0}) && find_columns(reader, size);
}

static void add_plane(uint64_t *restrict values, const uint8_t *restrict plane, size_t rows,
                      unsigned shift)
{
    for (size_t row = 0; row < rows; row++)
        values[row] |= (uint64_t)plane[row] << shift;
}

bool chunk_column(struct chunk_reader *reader, enum chunk_column column, uint64_t *values)
{
    size_t rows = column < COLUMN_KIND ? reader->summary.events : reader->summary.transfers;
    unsigned planes = reader->columns[column][0];
    uint64_t common = 0;
    const uint8_t *at = reader->columns[column] + 1;
    for (unsigned plane = 0; plane < planes; plane++, at += sizeof(uint16_t) + plane_size(at))
        if (plane_size(at) == 1)
            common |= (uint64_t)at[sizeof(uint16_t)] << 8 * plane;
    for (size_t row = 0; row < rows; row++)
        values[row] = common;

    at = reader->columns[column] + 1;
    for (unsigned plane = 0; plane < planes; plane++, at += sizeof(uint16_t) + plane_size(at)) {
        if (plane_size(at) == 1)
            continue;
        if (ZSTD_decompressDCtx(reader->decompressor, reader->plane, rows, at + sizeof(uint16_t),
                                plane_size(at)) != rows)
            return false;
        add_plane(values, reader->plane, rows, 8 * plane);
    }
    return true;
}

#endif
