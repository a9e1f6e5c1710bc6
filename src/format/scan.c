#include "format/scan.h"

#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "format/decode.h"
#include "format/recording.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Any block that starts in the first half of the buffer ends within it. */
    BUFFER_SIZE = 2 * (BLOCK_HEADER_SIZE + BLOCK_LIMIT),
    /*
     * Bytes of memory that rows may take: this much, and so many for each byte of tables. A value
     * takes 8 in memory and about 2 in a file, but blank columns take none there.
     */
    ROOM_AT_FIRST = 64 << 20,
    ROOM_PER_BYTE = 32,
    /* Bytes that may be read in vain, beyond as many as were sound: about a second's work. */
    WASTE_LIMIT = 1 << 30,
};

struct scan {
    uint8_t *buffer;
    struct tables scratch;
    struct index files;
    uint64_t room;
    uint64_t sound_bytes, damaged_bytes;
    uint64_t promised_bytes; /* by headers whose tables then failed their checksum */

    const char *path; /* the rest is about the file being read */
    block_taker *take;
    void *context;
};

struct scan *scan_start(void)
{
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->room = ROOM_AT_FIRST;
    return scan;
}

static bool take_block(struct scan *scan, const uint8_t *tables, struct found_block found,
                       struct error *error)
{
    scan->sound_bytes += BLOCK_HEADER_SIZE + found.block.size;
    if (found.block.kind <= BLOCK_SYMBOLS) { /* a later kind need not hold tables */
        scan->room += (uint64_t)found.block.size * ROOM_PER_BYTE;
        tables_clear(&scan->scratch);
        enum decoding decoding =
            tables_decode_within(tables, found.block.size, &scan->scratch, &scan->room);
        if (decoding == TOO_LARGE)
            return error_set(error,
                             "cannot read %s: its rows would take over %d times its size in "
                             "memory, which no recording does",
                             scan->path, ROOM_PER_BYTE);
        FOR_EACH (rank, &scan->scratch.rank)
            if (rank->size > RANK_LIMIT || rank->rank >= RANK_LIMIT)
                return error_set(error, "cannot read %s: a recording holds at most %d ranks",
                                 scan->path, RANK_LIMIT);
        found.malformed = decoding == MALFORMED;
    }
    return scan->take(scan->context, &found, error);
}

/* Takes the blocks that start before `limit`, and moves `offset` to where it stopped. */
static bool scan_buffer(struct scan *scan, size_t size, size_t limit, off_t *offset,
                        struct error *error)
{
    size_t at = 0;
    while (at < limit) {
        const uint8_t *bytes = scan->buffer + at;
        struct block block;
        bool has_header = block_check_header(bytes, size - at, &block);
        if (has_header && block.version > FORMAT_VERSION)
            return error_set(error,
                             "cannot read %s: it has format %u and this Rubato reads up to format "
                             "%d; use a newer Rubato",
                             scan->path, block.version, FORMAT_VERSION);
        if (has_header && block_check(bytes, size - at, &block)) {
            at += BLOCK_HEADER_SIZE;
            struct found_block found = {block, *offset + (off_t)at};
            if (!take_block(scan, scan->buffer + at, found, error))
                return false;
            at += block.size;
            continue;
        }
        /* Others append right after a write that was cut short, so its size is no guide. */
        const uint8_t *next = block_search(bytes + 1, size - at - 1);
        size_t skipped = next ? (size_t)(next - bytes) : limit - at;
        if (has_header && block.size <= size - at)
            scan->promised_bytes += block.size;
        scan->damaged_bytes += skipped;
        at += skipped;
        if (scan->damaged_bytes + scan->promised_bytes > WASTE_LIMIT + scan->sound_bytes)
            return error_set(error,
                             "cannot read %s: over %d GB of what it holds or announces is "
                             "damaged; move it away to read the rest of the recording",
                             scan->path, WASTE_LIMIT >> 30);
    }
    *offset += (off_t)at;
    return true;
}

static bool scan_descriptor(struct scan *scan, int descriptor, off_t end, struct error *error)
{
    scan->buffer = memory_resize(scan->buffer, lesser(BUFFER_SIZE, (uint64_t)end), 1);
    for (off_t offset = 0; offset < end;) {
        size_t wanted = lesser(BUFFER_SIZE, (uint64_t)(end - offset));
        ssize_t size = pread(descriptor, scan->buffer, wanted, offset);
        if (size < 0)
            return error_set(error, "cannot read %s: %m", scan->path);
        bool last = size < BUFFER_SIZE;
        if (!scan_buffer(scan, (size_t)size, last ? (size_t)size : BUFFER_SIZE / 2, &offset, error))
            return false;
        if (last)
            break;
    }
    return true;
}

static bool is_new(struct scan *scan, const struct stat *status)
{
    /* Size and time guard against network file systems that invent inode numbers. */
    uint64_t identity[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                           (uint64_t)status->st_mtim.tv_nsec};
    size_t known = scan->files.count;
    return index_add(&scan->files, hash_bytes(identity, sizeof identity, 0)) == known;
}

bool scan_file(struct scan *scan, const char *path, block_taker *take, void *context,
               struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "cannot read %s: it is not a plain file", path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_set(error, "cannot read %s: %m", path);
    scan->path = path;
    scan->take = take;
    scan->context = context;
    /* Asked again, because NFS brings a file's size up to date when it is opened. */
    bool done = fstat(descriptor, &status) == 0 || error_set(error, "cannot read %s: %m", path);
    if (done && is_new(scan, &status))
        done = scan_descriptor(scan, descriptor, status.st_size, error);
    close(descriptor);
    return done;
}

uint64_t scan_damaged_bytes(const struct scan *scan)
{
    return scan->damaged_bytes;
}

void scan_end(struct scan *scan)
{
    tables_free(&scan->scratch);
    index_free(&scan->files);
    free(scan->buffer);
    free(scan);
}
