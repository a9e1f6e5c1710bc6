#include "format/recording.h"

#include "base/index.h"
#include "base/memory.h"
#include "format/append.h"
#include "format/decode.h"
#include "format/scan.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    KINDS = BLOCK_SYMBOLS + 1
};

struct place {
    struct block block;
    off_t offset;    /* of its tables */
    bool unreadable; /* and already counted as damage */
};

/* A writer only ever appends to one file, so its blocks lie there in order. */
struct writer {
    const char *path;
    ARRAY(struct place) places;
};

struct recording {
    char *directory;
    ARRAY(char *) paths;
    ARRAY(struct writer) writers[KINDS];
    struct damage damage;
};

/* Sorts the blocks of one file by writer. */
struct sorting {
    struct recording *recording;
    const char *path;
    struct index writers[KINDS];
    size_t first_writer[KINDS];
};

static bool add_block(void *context, const struct found_block *found, struct error *error)
{
    struct sorting *sorting = context;
    struct recording *recording = sorting->recording;
    const struct block *block = &found->block;
    if (block->kind == 0 || block->kind >= KINDS)
        return true;
    size_t number = sorting->first_writer[block->kind] +
                    index_add(&sorting->writers[block->kind], block->writer);
    if (number >= WRITER_LIMIT)
        return error_set(error, "cannot read %s: a recording holds at most %d processes",
                         sorting->path, WRITER_LIMIT);
    if (number == recording->writers[block->kind].count)
        ARRAY_ADD(&recording->writers[block->kind])->path = sorting->path;

    struct writer *writer = &recording->writers[block->kind].items[number];
    size_t count = writer->places.count;
    uint64_t expected = count ? writer->places.items[count - 1].block.sequence + UINT64_C(1) : 0;
    if (block->sequence < expected)
        return true; /* a second copy, as after `cat file >> file` */
    recording->damage.blocks += block->sequence - expected + found->malformed;
    *ARRAY_ADD(&writer->places) = (struct place){*block, found->offset, found->malformed};
    return true;
}

static bool add_file(struct recording *recording, struct scan *scan, const char *path,
                     struct error *error)
{
    struct sorting sorting = {recording, path};
    for (size_t kind = 0; kind < KINDS; kind++)
        sorting.first_writer[kind] = recording->writers[kind].count;
    bool done = scan_file(scan, path, add_block, &sorting, error);
    for (size_t kind = 0; kind < KINDS; kind++)
        index_free(&sorting.writers[kind]);
    return done;
}

/* Hidden files are not ours: macOS adds a `._NAME` beside each file that it copies. */
static int is_ours(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && suffix &&
           (strcmp(suffix, BLOCKS_SUFFIX) == 0 || strcmp(entry->d_name, CLAIM_FILE) == 0);
}

bool recording_is_at(const char *directory)
{
    DIR *listing = opendir(directory);
    bool found = false;
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = is_ours(entry);
    if (listing)
        closedir(listing);
    return found;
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
    struct scan *scan = scan_start();
    FOR_EACH (path, &recording->paths)
        done = done && add_file(recording, scan, *path, error);
    recording->damage.bytes = scan_damaged_bytes(scan);
    scan_end(scan);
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

static bool read_block(int descriptor, const struct place *place, enum extent extent,
                       struct stream *stream)
{
    const struct block *block = &place->block;
    uint8_t *bytes = memory_resize(NULL, block->size, 1);
    *ARRAY_ADD(&stream->buffers) = bytes;
    if (pread(descriptor, bytes, block->size, place->offset) != (ssize_t)block->size ||
        !tables_decode_part(bytes, block->size, extent, &stream->tables))
        return false;

    nanoseconds start = block->start_ns;
    for (size_t i = stream->window_starts.count; i < stream->tables.window.count; i++) {
        *ARRAY_ADD(&stream->window_starts) = start;
        uint64_t length_us = stream->tables.window.items[i].length_us;
        start += lesser(length_us, (UINT64_MAX - start) / MICROSECOND) * MICROSECOND;
    }
    stream->end_ns = greater(stream->end_ns, block->end_ns);
    return true;
}

static void read_writer(struct recording *recording, enum block_kind kind, size_t writer,
                        enum extent extent, struct stream *stream)
{
    struct writer *source = &recording->writers[kind].items[writer];
    nanoseconds start = source->places.items[0].block.start_ns;
    *stream = (struct stream){.start_ns = start, .end_ns = start};
    int descriptor = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    FOR_EACH (place, &source->places) {
        stream->tables.end.count = 0;
        if (!place->unreadable && !read_block(descriptor, place, extent, stream)) {
            place->unreadable = true;
            recording->damage.blocks++;
        }
    }
    if (descriptor >= 0)
        close(descriptor);
}

void recording_read(struct recording *recording, enum block_kind kind, size_t writer,
                    struct stream *stream)
{
    read_writer(recording, kind, writer, EXTENT_ALL, stream);
}

void recording_read_process(struct recording *recording, size_t writer, enum extent extent,
                            struct stream *stream)
{
    read_writer(recording, BLOCK_PROCESS, writer, extent, stream);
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
