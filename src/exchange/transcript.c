#include "exchange/transcript.h"

#include "base/classes.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "base/text.h"
#include "exchange/window_sums.h"
#include "format/append.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    START_SITE = 1,
    END_SITE = 2,
    TEXTS_A_BLOCK = 1024, /* rows with names, which may be long */
    ROWS_A_BLOCK = 100000,
};

struct transcript {
    const char *directory;
    char process_file[PATH_MAX], trace_file[PATH_MAX];
    uint64_t writer;
    uint32_t blocks, chunks;
    bool has_failed;
    struct error error;

    struct tables tables; /* lanes, sites, fragments and totals, each at its id less one */
    struct index fragment_keys;
    ARRAY(uint32_t) successors; /* of each fragment */
    uint32_t last_fragment;
    struct window_sums sums;
    nanoseconds start, end;
    uint64_t all_events;

    /* The open lane. */
    uint32_t last_site;
    nanoseconds last_end;
    struct chunk chunk;
    struct event_row *events;
    struct transfer_row *transfers;
    void *workspace;
    uint8_t *buffer;
};

struct transcript *transcript_begin(const char *directory, const char *host, uint64_t writer)
{
    struct transcript *transcript = memory_zeroed(1, sizeof *transcript);
    *transcript = (struct transcript){
        directory,
        .writer = writer,
        .start = UINT64_MAX,
        .events = memory_resize(NULL, CHUNK_EVENTS, sizeof *transcript->events),
        .transfers = memory_resize(NULL, CHUNK_TRANSFERS, sizeof *transcript->transfers),
        .workspace = memory_zeroed(chunk_workspace_size(), 1),
        .buffer = memory_resize(NULL, CHUNK_LIMIT, 1),
    };
    host_file_path(directory, host, HOST_SUFFIX, transcript->process_file, PATH_MAX);
    host_file_path(directory, host, TRACE_SUFFIX, transcript->trace_file, PATH_MAX);
    transcript_site(transcript, (struct site_row){.call = "(start)"});
    transcript_site(transcript, (struct site_row){.call = "(end)"});
    return transcript;
}

uint32_t transcript_site(struct transcript *transcript, struct site_row site)
{
    site.id = transcript->tables.site.count + 1;
    *ARRAY_ADD(&transcript->tables.site) = site;
    return (uint32_t)site.id;
}

/* What tells a process's fragments apart. `from` is 0 for a call. */
struct workload {
    uint32_t lane, from, to, size_class, peer, communicator;
};

static uint32_t find_fragment(struct transcript *transcript, const struct workload *workload)
{
    struct tables *tables = &transcript->tables;
    size_t number =
        index_add(&transcript->fragment_keys, hash_bytes(workload, sizeof *workload, 0));
    uint32_t id = (uint32_t)number + 1;
    if (number == tables->fragment.count) {
        *ARRAY_ADD(&tables->fragment) = (struct fragment_row){
            id,           workload->lane,       workload->from != 0, workload->from,
            workload->to, workload->size_class, workload->peer,      workload->communicator};
        ARRAY_ADD(&tables->total)->fragment = id;
        *ARRAY_ADD(&transcript->successors) = id;
    }
    return id;
}

/* Programs loop, so a fragment is mostly the one that followed its predecessor the last time. */
static uint32_t next_fragment(struct transcript *transcript, const struct workload *workload)
{
    uint32_t last = transcript->last_fragment;
    uint32_t id = last ? transcript->successors.items[last - 1] : 0;
    const struct fragment_row *row = id ? &transcript->tables.fragment.items[id - 1] : NULL;
    if (!row || row->to != workload->to || row->from != workload->from ||
        row->lane != workload->lane || row->size_class != workload->size_class ||
        row->peer != workload->peer || row->communicator != workload->communicator)
        id = find_fragment(transcript, workload);
    if (last)
        transcript->successors.items[last - 1] = id;
    return transcript->last_fragment = id;
}

static uint32_t execute(struct transcript *transcript, const struct workload *workload,
                        nanoseconds start, nanoseconds end, uint64_t bytes)
{
    struct tables *tables = &transcript->tables;
    uint32_t id = next_fragment(transcript, workload);
    struct total_row *total = &tables->total.items[id - 1];
    total->count++;
    total->time_ns += end - start;
    total->bytes += bytes;
    enum call_kind kind =
        workload->from ? CALL_NONE : (enum call_kind)tables->site.items[workload->to - 1].kind;
    window_sums_add(&transcript->sums, id, kind, start, end);
    return id;
}

static void compute_until(struct transcript *transcript, uint32_t site, nanoseconds end)
{
    execute(transcript, &(struct workload){transcript->chunk.lane, transcript->last_site, site},
            transcript->last_end, end, 0);
}

/* A call has a peer if it sends one message, or else receives one. */
static void describe_workload(struct workload *workload, const struct transcribed_call *call)
{
    const struct transfer_row *sent = NULL, *other = NULL;
    size_t sends = 0, others = 0;
    for (size_t i = 0; i < call->transfer_count; i++) {
        const struct transfer_row *transfer = &call->transfers[i];
        if (transfer->kind == TRANSFER_SEND)
            sent = transfer, sends++;
        else if (transfer->communicator)
            other = transfer, others++;
    }
    const struct transfer_row *only = sends == 1 ? sent : !sends && others == 1 ? other : NULL;
    workload->size_class = (uint32_t)class_of(only ? only->bytes : call->bytes, BYTE_CLASS_BITS);
    workload->peer = only && !transfer_is_collective(only->kind) ? only->peer : 0;
    workload->communicator = only ? only->communicator : 0;
}

static void write_chunk(struct transcript *transcript)
{
    struct chunk *chunk = &transcript->chunk;
    chunk->events = transcript->events;
    chunk->transfers = transcript->transfers;
    if (chunk->event_count && !transcript->has_failed) {
        size_t size = chunk_encode(transcript->writer, transcript->chunks++, chunk,
                                   transcript->workspace, transcript->buffer);
        transcript->has_failed =
            size ? !append_encoded(transcript->trace_file, transcript->buffer, size,
                                   &transcript->error)
                 : !error_set(&transcript->error, "cannot compress %s", transcript->trace_file);
    }
    transcript->all_events += chunk->event_count;
    chunk->event_count = chunk->transfer_count = 0;
}

void transcript_begin_lane(struct transcript *transcript, nanoseconds start)
{
    uint32_t lane = (uint32_t)transcript->tables.lane.count;
    *ARRAY_ADD(&transcript->tables.lane) = (struct lane_row){lane, .since_ns = start};
    transcript->chunk.lane = lane;
    transcript->last_site = START_SITE;
    transcript->last_end = start;
    transcript->start = lesser(transcript->start, start);
    window_sums_begin_lane(&transcript->sums, lane, start);
}

bool transcript_call(struct transcript *transcript, const struct transcribed_call *call)
{
    compute_until(transcript, call->site, call->start);
    struct workload workload = {transcript->chunk.lane, .to = call->site};
    describe_workload(&workload, call);
    uint32_t fragment = execute(transcript, &workload, call->start, call->end, call->bytes);
    transcript->last_site = call->site;
    transcript->last_end = call->end;
    if (call->is_sized)
        transcript->tables.site.items[call->site - 1].unsized = 0;

    struct chunk *chunk = &transcript->chunk;
    uint32_t count = (uint32_t)lesser(call->transfer_count, CHUNK_TRANSFERS);
    if (chunk->event_count == CHUNK_EVENTS || chunk->transfer_count + count > CHUNK_TRANSFERS)
        write_chunk(transcript);
    transcript->events[chunk->event_count++] =
        (struct event_row){call->start, call->end, call->bytes, fragment, count};
    for (size_t i = 0; i < count; i++)
        transcript->transfers[chunk->transfer_count++] = call->transfers[i];
    return !transcript->has_failed;
}

void transcript_end_lane(struct transcript *transcript, nanoseconds end)
{
    compute_until(transcript, END_SITE, end);
    window_sums_end_lane(&transcript->sums);
    write_chunk(transcript);
    transcript->end = greater(transcript->end, end);
}

static void write_block(struct transcript *transcript, const struct tables *tables,
                        nanoseconds start)
{
    struct block block = {.kind = BLOCK_PROCESS,
                          .sequence = transcript->blocks++,
                          .writer = transcript->writer,
                          .start_ns = start,
                          .end_ns = transcript->end};
    transcript->has_failed =
        transcript->has_failed ||
        !append_block(transcript->directory, text_basename(transcript->process_file), &block,
                      tables, &transcript->error);
}

/* Each table fills blocks of its own, so that none can outgrow one. */
#define WRITE_ROWS(transcript, table, rows, most)                    \
    for (size_t first = 0; first < (rows)->count; first += (most)) { \
        struct tables part = {0};                                    \
        part.table.items = (rows)->items + first;                    \
        part.table.count = lesser((rows)->count - first, most);      \
        write_block(transcript, &part, (transcript)->start);         \
    }

static void write_process(struct transcript *transcript, const struct tables *identity)
{
    struct tables *tables = &transcript->tables;
    struct tables head = *identity;
    head.end.count = head.zone.count = head.zone_total.count = 0;
    write_block(transcript, &head, transcript->start);
    WRITE_ROWS(transcript, lane, &tables->lane, ROWS_A_BLOCK)
    WRITE_ROWS(transcript, site, &tables->site, TEXTS_A_BLOCK)
    WRITE_ROWS(transcript, zone, &identity->zone, TEXTS_A_BLOCK)
    WRITE_ROWS(transcript, zone_total, &identity->zone_total, ROWS_A_BLOCK)
    WRITE_ROWS(transcript, fragment, &tables->fragment, ROWS_A_BLOCK)
    WRITE_ROWS(transcript, total, &tables->total, ROWS_A_BLOCK)
    WRITE_ROWS(transcript, outlier, &transcript->sums.outliers, ROWS_A_BLOCK)

    struct tables windows = {0};
    for (nanoseconds start; window_sums_take(&transcript->sums, transcript->end, &windows, &start);)
        write_block(transcript, &windows, start);
    free(windows.window.items);
    free(windows.activity.items);
    free(windows.usage.items);

    struct trace_row trace = {transcript->writer, transcript->all_events};
    write_block(transcript, &(struct tables){.end = identity->end, .trace = {&trace, 1}},
                transcript->end);
}

bool transcript_end(struct transcript *transcript, const struct tables *identity,
                    struct error *error)
{
    if (identity)
        write_process(transcript, identity);
    bool done = !transcript->has_failed;
    if (!done)
        *error = transcript->error;
    index_free(&transcript->fragment_keys);
    window_sums_free(&transcript->sums);
    free(transcript->successors.items);
    const struct tables *tables = &transcript->tables;
    void *owned[] = {tables->lane.items,    tables->site.items, tables->fragment.items,
                     tables->total.items,   transcript->events, transcript->transfers,
                     transcript->workspace, transcript->buffer, transcript};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    return done;
}
