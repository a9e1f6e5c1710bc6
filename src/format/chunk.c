/*
 * A column is stored as planes: the lowest byte of every value, then the next, and so on. The
 * upper planes and those of a program's loop then repeat, and the noise of the clock stays in two.
 */
#include "format/chunk.h"

#ifdef HAVE_ZSTD

#include <string.h>

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

/* Small tables, since they are cleared for each plane and a loop needs few entries. */
static const ZSTD_compressionParameters PARAMETERS = {.windowLog = 15,
                                                      .chainLog = 6,
                                                      .hashLog = 9,
                                                      .searchLog = 1,
                                                      .minMatch = 7,
                                                      .strategy = ZSTD_fast};

/* How far zstd steps between looks for a repetition. Noise has none worth finding. */
enum {
    STEP_IN_PATTERN = 0,
    STEP_IN_NOISE = 4096
};

struct workspace {
    uint32_t low[CHUNK_TRANSFERS], high[CHUNK_TRANSFERS];
    uint8_t plane[CHUNK_TRANSFERS];
    ZSTD_CCtx *compressor;
    uint8_t *at, *end; /* of the output; `at` is null after a failure */
    _Alignas(64) char memory[];
};

static size_t compressor_size(void)
{
    return ZSTD_estimateCCtxSize_usingCParams(PARAMETERS);
}

size_t chunk_workspace_size(void)
{
    return sizeof(struct workspace) + compressor_size();
}

static bool prepare(struct workspace *workspace)
{
    ZSTD_CCtx *compressor = ZSTD_initStaticCCtx(workspace->memory, compressor_size());
    const int settings[][2] = {
        {ZSTD_c_windowLog, (int)PARAMETERS.windowLog}, {ZSTD_c_chainLog, (int)PARAMETERS.chainLog},
        {ZSTD_c_hashLog, (int)PARAMETERS.hashLog},     {ZSTD_c_minMatch, (int)PARAMETERS.minMatch},
        {ZSTD_c_strategy, (int)PARAMETERS.strategy},   {ZSTD_c_literalCompressionMode, 1 /* on */},
    };
    for (size_t i = 0; compressor && i < COUNT_OF(settings); i++)
        ZSTD_CCtx_setParameter(compressor, (ZSTD_cParameter)settings[i][0], settings[i][1]);
    return (workspace->compressor = compressor);
}

/* Its size in two bytes, and then a zstd frame, or with size 1 the byte that every row has. */
static void put_plane(struct workspace *workspace, size_t rows, bool varies, int step)
{
    if (!workspace->at)
        return;
    uint8_t *body = workspace->at + sizeof(uint16_t);
    size_t size = 1;
    *body = workspace->plane[0];
    if (varies) {
        ZSTD_CCtx_setParameter(workspace->compressor, ZSTD_c_targetLength, step);
        size = ZSTD_compress2(workspace->compressor, body, (size_t)(workspace->end - body),
                              workspace->plane, rows);
    }
    memcpy(workspace->at, &(uint16_t){(uint16_t)size}, sizeof(uint16_t));
    workspace->at = ZSTD_isError(size) ? NULL : body + size;
}

static void cut_plane(uint8_t *restrict plane, const uint32_t *restrict values, size_t rows,
                      unsigned shift)
{
    for (size_t row = 0; row < rows; row++)
        plane[row] = (uint8_t)(values[row] >> shift);
}

/* `some` and `all` are the bits that are set in some value, and in all. */
static void put_column(struct workspace *workspace, size_t rows, uint64_t some, uint64_t all,
                       bool is_time)
{
    unsigned planes = some ? 8 - (unsigned)__builtin_clzll(some) / 8 : 0;
    if (workspace->at)
        *workspace->at++ = (uint8_t)planes;
    for (unsigned plane = 0; plane < planes; plane++) {
        bool varies = (some ^ all) >> 8 * plane & 0xff;
        cut_plane(workspace->plane, plane < 4 ? workspace->low : workspace->high, varies ? rows : 1,
                  8 * (plane % 4));
        put_plane(workspace, rows, varies, is_time && !plane ? STEP_IN_NOISE : STEP_IN_PATTERN);
    }
}

/* `value` is an expression in `row`. Upper halves are rare, so they take a pass of their own. */
#define PUT_COLUMN(rows, value, is_time)                                \
    do {                                                                \
        uint64_t some = 0, all = UINT64_MAX;                            \
        for (size_t row = 0; row < (rows); row++) {                     \
            uint64_t one = (value);                                     \
            some |= one;                                                \
            all &= one;                                                 \
            workspace->low[row] = (uint32_t)one;                        \
        }                                                               \
        for (size_t row = 0; some >> 32 && row < (rows); row++)         \
            workspace->high[row] = (uint32_t)((uint64_t)(value) >> 32); \
        put_column(workspace, rows, some, all, is_time);                \
    } while (0)

static void put_events(struct workspace *workspace, const struct event_row *events, size_t count)
{
    PUT_COLUMN(count, events[row].fragment, false);
    PUT_COLUMN(count, row ? events[row].start - events[row - 1].end : 0, true);
    PUT_COLUMN(count, events[row].end - events[row].start, true);
    PUT_COLUMN(count, events[row].bytes, false);
    PUT_COLUMN(count, events[row].transfers, false);
}

static void put_transfers(struct workspace *workspace, const struct transfer_row *transfers,
                          size_t count)
{
    PUT_COLUMN(count, transfers[row].kind, false);
    PUT_COLUMN(count, transfers[row].peer, false);
    PUT_COLUMN(count, transfers[row].tag, false);
    PUT_COLUMN(count, transfers[row].communicator, false);
    PUT_COLUMN(count, transfers[row].request, false);
    PUT_COLUMN(count, transfers[row].bytes, false);
}

static struct chunk_summary summarise(const struct chunk *chunk)
{
    struct chunk_summary summary = {chunk->lane, (uint16_t)chunk->event_count,
                                    (uint16_t)chunk->transfer_count};
    bool seen[256] = {0};
    for (size_t row = 0; row < chunk->event_count; row++)
        seen[chunk->events[row].fragment % COUNT_OF(seen)] = true;
    for (size_t bit = 0; bit < COUNT_OF(seen); bit++)
        if (seen[bit])
            chunk_mark_fragment(summary.fragments, bit);
    return summary;
}

size_t chunk_encode(uint64_t writer, uint32_t sequence, const struct chunk *chunk, void *workspace,
                    uint8_t *buffer)
{
    struct workspace *own = workspace;
    if (!chunk->event_count || chunk->event_count > CHUNK_EVENTS ||
        chunk->transfer_count > CHUNK_TRANSFERS || (!own->compressor && !prepare(own)))
        return 0;
    struct chunk_summary summary = summarise(chunk);
    own->at = mempcpy(buffer + BLOCK_HEADER_SIZE, &summary, sizeof summary);
    own->end = buffer + CHUNK_LIMIT;
    put_events(own, chunk->events, chunk->event_count);
    put_transfers(own, chunk->transfers, chunk->transfer_count);
    struct block block = {.kind = BLOCK_TRACE,
                          .sequence = sequence,
                          .writer = writer,
                          .start_ns = chunk->events[0].start,
                          .end_ns = chunk->events[chunk->event_count - 1].end};
    return own->at ? block_seal(&block, buffer, (size_t)(own->at - buffer)) : 0;
}

#else

size_t chunk_workspace_size(void)
{
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the header fixes the type */
size_t chunk_encode(uint64_t writer, uint32_t sequence, const struct chunk *chunk, void *workspace,
                    uint8_t *buffer)
{
    (void)writer, (void)sequence, (void)chunk, (void)workspace, (void)buffer;
    return 0;
}

#endif
