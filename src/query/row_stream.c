#include "query/row_stream.h"

#include "base/memory.h"
#include "base/parallel.h"

#include <stdlib.h>

/* Parts are read in waves that start small, for a LIMIT, and grow to these. */
enum {
    SLOTS_A_WORKER = 8,
    MOST_SLOTS = 64,
};

struct slot {
    struct rows rows;
    struct tile tile;
    uint32_t *passing;
    size_t count;
};

struct row_stream {
    struct formula formula;
    struct table_scan scan;
    bool has_ended;
    struct slot slots[MOST_SLOTS];
    struct batch batches[MOST_SLOTS]; /* by worker, of which a wave has no more than slots */
    size_t first_part, wave, taken;
};

struct row_stream *row_stream_open(struct relation *relation, column_set wanted,
                                   struct formula formula, bool shows_progress)
{
    struct row_stream *stream = memory_zeroed(1, sizeof *stream);
    stream->formula = formula;
    stream->scan = (struct table_scan){relation, wanted | formula_columns(&formula),
                                       &stream->formula, .tasks = 1, .is_quiet = !shows_progress};
    table_scan_begin(&stream->scan, "Reading");
    return stream;
}

static void fill_slot(void *context, size_t number, size_t worker)
{
    struct row_stream *stream = context;
    struct slot *slot = &stream->slots[number];
    const struct rows *rows = &slot->rows;
    if (!table_scan_read(&stream->scan, stream->first_part + number, &slot->rows,
                         &stream->batches[worker]))
        stream->has_ended = true;
    slot->passing = memory_resize(slot->passing, rows->capacity, sizeof *slot->passing);
    slot->count = 0;
    for (size_t first = 0; first < rows->count; first += TILE) {
        size_t count = lesser(TILE, rows->count - first);
        formula_evaluate(&stream->formula, rows, first, count, &slot->tile);
        slot->count += formula_passing(&stream->formula, &slot->tile, first, count,
                                       slot->passing + slot->count);
    }
}

static bool read_wave(struct row_stream *stream)
{
    size_t most = stream->scan.relation->table->is_serial || parallel_workers() == 1
                      ? 1
                      : lesser(SLOTS_A_WORKER * parallel_workers(), MOST_SLOTS);
    stream->first_part += stream->wave;
    size_t left = stream->has_ended ? 0 : stream->scan.parts - stream->first_part;
    stream->wave = lesser(lesser(2 * stream->wave + 1, most), left);
    stream->taken = 0;
    parallel_for(stream->wave, fill_slot, stream);
    return stream->wave > 0;
}

struct passed row_stream_next(struct row_stream *stream)
{
    while (stream->taken < stream->wave || read_wave(stream)) {
        const struct slot *slot = &stream->slots[stream->taken++];
        table_scan_advance(&stream->scan);
        if (slot->count)
            return (struct passed){&slot->rows, slot->passing, slot->count};
    }
    return (struct passed){0};
}

void row_stream_close(struct row_stream *stream)
{
    if (!stream)
        return;
    table_scan_end(&stream->scan);
    for (size_t i = 0; i < MOST_SLOTS; i++) {
        rows_free(&stream->slots[i].rows);
        batch_free(&stream->batches[i]);
        tile_free(&stream->slots[i].tile);
        free(stream->slots[i].passing);
    }
    formula_free(&stream->formula);
    free(stream);
}
