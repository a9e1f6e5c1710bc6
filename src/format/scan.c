#include "format/scan.h"

#include "base/memory.h"
#include "base/progress.h"
#include "base/shared.h"
#include "format/schema.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Stays in a core's cache between the kernel's copy and its use. */
    USUAL_READ = 256 << 10,
    /* Bytes that may be read in vain, beyond as many as were sound: about a second's work. */
    WASTE_LIMIT = 1 << 30,
};

struct scan {
    const char *path;
    struct scan_totals *totals;
    block_taker *take;
    void *context;

    uint8_t *buffer;
    size_t capacity, size; /* of the buffer, and of what it holds */
    off_t offset, end;     /* of the buffer in the file, and of the file */
    uint64_t sound_bytes;  /* not yet in the totals, for which all threads compete */
};

static void add_to_totals(struct scan *scan)
{
    ADD_SHARED(scan->totals->sound_bytes, scan->sound_bytes);
    scan->sound_bytes = 0;
}

static bool count_damage(struct scan *scan, size_t damaged, size_t promised, struct error *error)
{
    struct scan_totals *totals = scan->totals;
    add_to_totals(scan);
    uint64_t waste =
        ADD_SHARED(totals->damaged_bytes, damaged) + ADD_SHARED(totals->promised_bytes, promised);
    return waste <= WASTE_LIMIT + PEEK(totals->sound_bytes) ||
           error_set(error,
                     "cannot read %s: over %d GB of what it holds or announces is "
                     "damaged; move it away to read the rest of the recording",
                     scan->path, WASTE_LIMIT >> 30);
}

/* Takes blocks until it needs `*needed` bytes from `*at` on, which the buffer lacks. */
static bool scan_buffer(struct scan *scan, size_t *at, size_t *needed, struct error *error)
{
    size_t unread = (size_t)(scan->end - scan->offset) - scan->size;
    while (*at < scan->size) {
        const uint8_t *bytes = scan->buffer + *at;
        size_t available = scan->size - *at;
        struct block block;
        bool has_header = block_check_header(bytes, available, &block);
        if (has_header && block.version > FORMAT_VERSION)
            return error_set(error,
                             "cannot read %s: it has format %u and this Rubato reads up to format "
                             "%d; use a newer Rubato",
                             scan->path, block.version, FORMAT_VERSION);
        *needed = BLOCK_HEADER_SIZE + (has_header && block.size <= BLOCK_LIMIT ? block.size : 0);
        if (*needed > available && *needed <= available + unread)
            return true;
        if (has_header && block_check(bytes, available, &block)) {
            struct found_block found = {block, scan->offset + (off_t)*at,
                                        bytes + BLOCK_HEADER_SIZE};
            if (!scan->take(scan->context, &found, error))
                return false;
            scan->sound_bytes += *needed;
            *at += *needed;
            continue;
        }
        /* Others append right after a write that was cut short, so its size is no guide. */
        const uint8_t *next = block_search(bytes + 1, available - 1);
        size_t undecided = unread ? strlen(BLOCK_MAGIC) - 1 : 0;
        size_t skipped = next ? (size_t)(next - bytes) : greater(1, advance(undecided, available));
        *at += skipped;
        if (!count_damage(scan, skipped, has_header && *needed <= available ? block.size : 0,
                          error))
            return false;
    }
    return true;
}

static bool scan_descriptor(struct scan *scan, int descriptor, struct error *error)
{
    for (size_t needed = 0; scan->offset < scan->end;) {
        size_t wanted = lesser(greater(USUAL_READ, 2 * needed), (size_t)(scan->end - scan->offset));
        if (wanted > scan->capacity)
            scan->buffer = memory_resize(scan->buffer, scan->capacity = wanted, 1);
        ssize_t size = pread(descriptor, scan->buffer, wanted, scan->offset);
        if (size < 0)
            return error_set(error, "cannot read %s: %m", scan->path);
        scan->size = (size_t)size;
        if (scan->size < wanted)
            scan->end = scan->offset + size;
        size_t at = 0;
        if (!scan_buffer(scan, &at, &needed, error))
            return false;
        scan->offset += (off_t)at;
        add_to_totals(scan);
        progress_advance(at);
    }
    return true;
}

bool scan_file(const char *path, struct scan_totals *totals, block_taker *take, void *context,
               struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "cannot read %s: it is not a plain file", path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_set(error, "cannot read %s: %m", path);
    /* Asked again, because NFS brings a file's size up to date when it is opened. */
    bool done = fstat(descriptor, &status) == 0 || error_set(error, "cannot read %s: %m", path);
    struct scan scan = {path, totals, take, context, .end = done ? status.st_size : 0};
    done = done && scan_descriptor(&scan, descriptor, error);
    free(scan.buffer);
    close(descriptor);
    return done;
}
