/*
 * The processes of a host take turns in its file, a small block each. So they are read in batches:
 * one read brings in the blocks of many, if that wastes little.
 */
#include "format/sweep.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/shared.h"
#include "format/contents.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BATCHES_BYTES = 64 << 20, /* of all workers together */
    BATCHES_A_WORKER = 4,     /* at least, so that all end at about the same time */
    READ_PER_WANTED = 2,      /* bytes that one read may bring in for each that is wanted */
    PREFETCHED_BYTES = 1024,
    CACHE_LINE = 64,
};

struct blocks {
    struct writer *writer;
    const uint8_t *bytes;
    const struct place *first, *next, *end; /* within `bytes` */
    uint64_t failures;                      /* since the first */
};

/* What the file lacks reads as zeros, which are no block. */
static void read_range(int descriptor, uint64_t offset, size_t size, uint8_t *bytes)
{
    size_t got = 0;
    for (ssize_t more = 1; got < size && more > 0; got += more > 0 ? (size_t)more : 0)
        more = pread(descriptor, bytes + got, size - got, (off_t)(offset + got));
    memset(bytes + got, 0, size - got);
}

static void list_places(const struct writer *writer, table_set wanted, place_list *places)
{
    FOR_EACH (place, &writer->places)
        if (place->tables & wanted)
            *ARRAY_ADD(places) = *place;
}

/* Replaces `bytes` with blocks of one file, and makes their places refer to those. */
static void read_places(const struct file *file, place_list *places, struct parcel *bytes)
{
    uint64_t first = UINT64_MAX, end = 0, wanted = 0;
    FOR_EACH (place, places) {
        first = lesser(first, place->offset);
        end = greater(end, place->offset + place->size);
        wanted += place->size;
    }
    bytes->size = 0;
    if (!wanted)
        return;
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool at_once = end - first <= READ_PER_WANTED * wanted;
    uint8_t *buffer = parcel_extend(bytes, at_once ? end - first : wanted);
    if (at_once)
        read_range(descriptor, first, end - first, buffer);
    uint64_t packed = 0;
    FOR_EACH (place, places) {
        if (!at_once)
            read_range(descriptor, place->offset, place->size, buffer + packed);
        place->offset = at_once ? place->offset - first : packed;
        packed += place->size;
    }
    if (descriptor >= 0)
        close(descriptor);
}

static struct writer *process_of(const struct recording *recording, size_t writer)
{
    return &recording->writers[BLOCK_PROCESS].items[writer];
}

void contents_load(struct recording *recording, size_t writer, table_set wanted,
                   struct parcel *bytes, place_list *places)
{
    const struct writer *source = process_of(recording, writer);
    places->count = 0;
    if (!(source->all.tables & wanted))
        return;
    if (recording_task(recording, writer) != recording->team->rank) {
        contents_fetch(recording, writer, wanted, bytes, places);
        return;
    }
    list_places(source, wanted, places);
    read_places(&recording->files.items[source->all.file], places, bytes);
}

static struct blocks blocks_at(struct writer *writer, const struct parcel *bytes,
                               const place_list *places, size_t first, size_t end)
{
    if (first == end)
        return (struct blocks){writer};
    const struct place *items = places->items;
    return (struct blocks){writer, bytes->bytes, items + first, items + first, items + end};
}

static bool decode_block(const uint8_t *bytes, const struct place *place, table_set wanted,
                         struct stream *stream)
{
    struct block block;
    wanted &= place->tables | ~TABLE_BIT(end);
    if (!block_check_header(bytes, place->size, &block) ||
        !tables_decode(bytes + BLOCK_HEADER_SIZE, place->size - BLOCK_HEADER_SIZE, wanted,
                       &stream->tables))
        return false;
    nanoseconds start = block.start_ns;
    for (size_t i = stream->window_starts.count; i < stream->tables.window.count; i++) {
        *ARRAY_ADD(&stream->window_starts) = start;
        uint64_t length_us = stream->tables.window.items[i].length_us;
        start += lesser(length_us, (UINT64_MAX - start) / MICROSECOND) * MICROSECOND;
    }
    return true;
}

bool blocks_next(struct blocks *blocks, table_set wanted, struct stream *stream)
{
    while (blocks->next != blocks->end) {
        const struct place *place = blocks->next++;
        if (!(place->tables & wanted))
            continue;
        /* The next block lies far off, where the processor would not look for it. */
        const struct place *ahead = blocks->next != blocks->end ? blocks->next : place;
        for (size_t at = 0; at < lesser(ahead->size, PREFETCHED_BYTES); at += CACHE_LINE)
            __builtin_prefetch(blocks->bytes + ahead->offset + at);
        if (decode_block(blocks->bytes + place->offset, place, wanted, stream))
            return true;
        if (++blocks->failures > PEEK(blocks->writer->unreadable))
            POST(blocks->writer->unreadable, blocks->failures);
    }
    return false;
}

static void rewind_blocks(struct blocks *blocks)
{
    blocks->next = blocks->first;
    blocks->failures = 0;
}

void blocks_read(struct blocks *blocks, table_set wanted, struct stream *stream)
{
    stream_clear(stream);
    stream->start_ns = blocks->writer->all.start_ns;
    stream->end_ns = blocks->writer->all.end_ns;
    rewind_blocks(blocks);
    while (blocks_next(blocks, wanted, stream))
        continue;
    rewind_blocks(blocks);
}

void recording_read_tables(struct recording *recording, size_t writer, table_set wanted,
                           struct stream *stream)
{
    struct parcel bytes = {0};
    place_list places = {0};
    contents_load(recording, writer, wanted, &bytes, &places);
    struct blocks blocks =
        blocks_at(process_of(recording, writer), &bytes, &places, 0, places.count);
    *stream = (struct stream){0};
    blocks_read(&blocks, wanted, stream);
    *ARRAY_ADD(&stream->buffers) = bytes.bytes;
    free(places.items);
}

struct stop {
    size_t writer, item;
    size_t end; /* of its places among those of its batch */
};

struct sweep {
    struct recording *recording;
    table_set wanted;
    process_visitor *visit;
    void *context;
    ARRAY(struct stop) stops;
    ARRAY(size_t) batches; /* the first stop of each, and then the number of stops */
    struct load {
        struct parcel bytes;
        place_list places;
    } * loads; /* by worker */
};

static int by_writer(const void *a, const void *b)
{
    return ORDER(((const struct stop *)a)->writer, ((const struct stop *)b)->writer);
}

/* A batch is of one file. Another task's processes come one at a time. */
static void form_batches(struct sweep *sweep, uint64_t all_bytes)
{
    const struct recording *recording = sweep->recording;
    size_t workers = parallel_workers();
    uint64_t most = lesser(BATCHES_BYTES, workers > 1 ? all_bytes / BATCHES_A_WORKER : UINT64_MAX);
    uint64_t bytes = 0;
    size_t file = SIZE_MAX;
    FOR_EACH (stop, &sweep->stops) {
        const struct extents *all = &process_of(recording, stop->writer)->all;
        if (all->file != file || bytes + all->bytes > most / workers ||
            recording_task(recording, stop->writer) != recording->team->rank) {
            *ARRAY_ADD(&sweep->batches) = (size_t)(stop - sweep->stops.items);
            bytes = 0;
        }
        bytes += all->bytes;
        file = all->file;
    }
    *ARRAY_ADD(&sweep->batches) = sweep->stops.count;
}

static void load_batch(struct sweep *sweep, struct stop *first, struct stop *end, struct load *load)
{
    struct recording *recording = sweep->recording;
    if (end - first == 1) {
        contents_load(recording, first->writer, sweep->wanted, &load->bytes, &load->places);
        first->end = load->places.count;
        return;
    }
    load->places.count = 0;
    for (struct stop *stop = first; stop < end; stop++) {
        list_places(process_of(recording, stop->writer), sweep->wanted, &load->places);
        stop->end = load->places.count;
    }
    size_t file = process_of(recording, first->writer)->all.file;
    read_places(&recording->files.items[file], &load->places, &load->bytes);
}

static void visit_batch(void *context, size_t batch, size_t worker)
{
    struct sweep *sweep = context;
    struct load *load = &sweep->loads[worker];
    struct stop *first = &sweep->stops.items[sweep->batches.items[batch]];
    struct stop *end = &sweep->stops.items[sweep->batches.items[batch + 1]];
    load_batch(sweep, first, end, load);
    for (const struct stop *stop = first; stop < end; stop++) {
        struct writer *writer = process_of(sweep->recording, stop->writer);
        struct blocks blocks = blocks_at(writer, &load->bytes, &load->places,
                                         stop == first ? 0 : stop[-1].end, stop->end);
        sweep->visit(sweep->context, stop->item, &blocks, worker);
        progress_advance(writer->all.bytes);
    }
}

void recording_sweep(struct recording *recording, const char *what, const size_t *writers,
                     size_t count, table_set wanted, process_visitor *visit, void *context)
{
    struct sweep sweep = {recording, wanted, visit, context};
    sweep.loads = memory_zeroed(parallel_workers(), sizeof *sweep.loads);
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        *ARRAY_ADD(&sweep.stops) = (struct stop){writers[i], i};
        bytes += process_of(recording, writers[i])->all.bytes;
    }
    ARRAY_SORT(&sweep.stops, by_writer);
    form_batches(&sweep, bytes);
    progress_begin(what, bytes);
    parallel_for(sweep.batches.count - 1, visit_batch, &sweep);
    progress_end();
    for (size_t worker = 0; worker < parallel_workers(); worker++) {
        parcel_free(&sweep.loads[worker].bytes);
        free(sweep.loads[worker].places.items);
    }
    free(sweep.loads);
    free(sweep.stops.items);
    free(sweep.batches.items);
}
