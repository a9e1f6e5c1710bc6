#include "format/recording.h"

#include "base/index.h"
#include "base/memory.h"
#include "format/append.h"
#include "format/decode.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KINDS = BLOCK_SYMBOLS + 1
};

struct place {
    struct block block;
    off_t offset; /* of its tables */
};

/* A writer only ever appends to one file, so its blocks lie there in order. */
struct writer {
    const char *path;
    ARRAY(struct place) places;
    bool decoded; /* once already, so that its damage is counted once */
};

struct recording {
    char *directory;
    ARRAY(char *) paths;
    ARRAY(struct writer) writers[KINDS];
    struct damage damage;
};

/* Finds the blocks of one file through a buffer that always has room for a whole block. */
struct scan {
    struct recording *recording;
    const char *path;
    struct index writers[KINDS];
    size_t first_writer[KINDS];
};

static const size_t BUFFER_SIZE = 2 * ((size_t)BLOCK_HEADER_SIZE + BLOCK_LIMIT);

static void add_block(struct scan *scan, const struct block *block, off_t offset)
{
    if (block->kind == 0 || block->kind >= KINDS)
        return;
    struct recording *recording = scan->recording;
    size_t number =
        scan->first_writer[block->kind] + index_add(&scan->writers[block->kind], block->writer);
    if (number == recording->writers[block->kind].count)
        ARRAY_ADD(&recording->writers[block->kind])->path = scan->path;

    struct writer *writer = &recording->writers[block->kind].items[number];
    size_t count = writer->places.count;
    uint64_t expected = count ? writer->places.items[count - 1].block.sequence + UINT64_C(1) : 0;
    if (block->sequence < expected)
        return; /* a second copy, as after `cat file >> file` */
    recording->damage.blocks += block->sequence - expected;
    *ARRAY_ADD(&writer->places) = (struct place){*block, offset + BLOCK_HEADER_SIZE};
}

/* Takes the blocks that start before `limit`. Returns where it stopped, or -1 with an error. */
static ssize_t scan_buffer(struct scan *scan, const uint8_t *buffer, size_t size, size_t limit,
                           off_t offset, struct error *error)
{
    size_t at = 0;
    while (at < limit) {
        struct block block;
        if (!block_check(buffer + at, size - at, &block)) {
            const uint8_t *next = block_search(buffer + at + 1, size - at - 1);
            size_t stop = next ? (size_t)(next - buffer) : limit;
            scan->recording->damage.bytes += stop - at;
            at = stop;
        } else if (block.version > FORMAT_VERSION) {
            error_set(error,
                      "cannot read %s: it has format %u and this Rubato reads up to format %d; "
                      "use a newer Rubato",
                      scan->path, block.version, FORMAT_VERSION);
            return -1;
        } else {
            add_block(scan, &block, offset + (off_t)at);
            at += BLOCK_HEADER_SIZE + block.size;
        }
    }
    return (ssize_t)at;
}

static bool scan_descriptor(struct scan *scan, int descriptor, uint8_t *buffer, struct error *error)
{
    for (off_t offset = 0;;) {
        ssize_t size = pread(descriptor, buffer, BUFFER_SIZE, offset);
        if (size < 0)
            return error_set(error, "cannot read %s: %m", scan->path);
        bool last = (size_t)size < BUFFER_SIZE;
        ssize_t taken = scan_buffer(scan, buffer, (size_t)size,
                                    last ? (size_t)size : BUFFER_SIZE / 2, offset, error);
        if (taken < 0 || last)
            return taken >= 0;
        offset += taken;
    }
}

static bool scan_file(struct recording *recording, const char *path, uint8_t *buffer,
                      struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_set(error, "cannot read %s: %m", path);
    struct scan scan = {recording, path};
    for (size_t kind = 0; kind < KINDS; kind++)
        scan.first_writer[kind] = recording->writers[kind].count;
    struct stat status;
    bool done = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)
                    ? scan_descriptor(&scan, descriptor, buffer, error)
                    : error_set(error, "cannot read %s: it is not a plain file", path);
    for (size_t kind = 0; kind < KINDS; kind++)
        index_free(&scan.writers[kind]);
    close(descriptor);
    return done;
}

/* Hidden files are not ours: macOS adds a `._NAME` beside each file that it copies. */
static int is_ours(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && suffix &&
           (strcmp(suffix, BLOCKS_SUFFIX) == 0 || strcmp(entry->d_name, CLAIM_FILE) == 0);
}

static bool list_files(struct recording *recording, struct error *error)
{
    struct dirent **entries;
    int count = scandir(recording->directory, &entries, is_ours, versionsort);
    if (count < 0)
        return error_set(error, "cannot read %s: %m", recording->directory);
    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, CLAIM_FILE) != 0)
            *ARRAY_ADD(&recording->paths) =
                memory_format("%s/%s", recording->directory, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return count > 0 || error_set(error,
                                  "%s is not a recording: it has no " CLAIM_FILE
                                  " and no " BLOCKS_SUFFIX " files; `rubato run` makes one",
                                  recording->directory);
}

struct recording *recording_open(const char *directory, struct error *error)
{
    struct recording *recording = memory_zeroed(1, sizeof *recording);
    recording->directory = memory_copy_text(directory);
    bool done = list_files(recording, error);
    uint8_t *buffer = memory_resize(NULL, BUFFER_SIZE, 1);
    FOR_EACH (path, &recording->paths)
        done = done && scan_file(recording, *path, buffer, error);
    free(buffer);
    if (done)
        return recording;
    recording_close(recording);
    return NULL;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    for (size_t kind = 0; kind < KINDS; kind++) {
        FOR_EACH (writer, &recording->writers[kind])
            free(writer->places.items);
        free(recording->writers[kind].items);
    }
    FOR_EACH (path, &recording->paths)
        free(*path);
    free(recording->paths.items);
    free(recording->directory);
    free(recording);
}

const char *recording_directory(const struct recording *recording)
{
    return recording->directory;
}

struct damage recording_damage(const struct recording *recording)
{
    return recording->damage;
}

size_t recording_writers(const struct recording *recording, enum block_kind kind)
{
    return recording->writers[kind].count;
}

static bool read_block(int descriptor, const struct place *place, struct stream *stream)
{
    const struct block *block = &place->block;
    uint8_t *bytes = memory_resize(NULL, block->size, 1);
    *ARRAY_ADD(&stream->buffers) = bytes;
    stream->tables.end.count = 0;
    if (pread(descriptor, bytes, block->size, place->offset) != (ssize_t)block->size ||
        !tables_decode(bytes, block->size, &stream->tables))
        return false;

    nanoseconds start = block->start_ns;
    for (size_t i = stream->window_starts.count; i < stream->tables.window.count; i++) {
        *ARRAY_ADD(&stream->window_starts) = start;
        start += stream->tables.window.items[i].length_us * MICROSECOND;
    }
    stream->end_ns = greater(stream->end_ns, block->end_ns);
    return true;
}

void recording_read(struct recording *recording, enum block_kind kind, size_t writer,
                    struct stream *stream)
{
    struct writer *source = &recording->writers[kind].items[writer];
    nanoseconds start = source->places.items[0].block.start_ns;
    *stream = (struct stream){.start_ns = start, .end_ns = start};
    int descriptor = open(source->path, O_RDONLY | O_CLOEXEC);
    FOR_EACH (place, &source->places)
        if (!read_block(descriptor, place, stream) && !source->decoded)
            recording->damage.blocks++;
    source->decoded = true;
    if (descriptor >= 0)
        close(descriptor);
}

void stream_free(struct stream *stream)
{
    tables_free(&stream->tables);
    FOR_EACH (buffer, &stream->buffers)
        free(*buffer);
    free(stream->buffers.items);
    free(stream->window_starts.items);
    *stream = (struct stream){0};
}
