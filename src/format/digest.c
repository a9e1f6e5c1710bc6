#include "format/digest.h"

#include <stdlib.h>

/* These say what a process is, and what the numbers in its other tables stand for. */
#define DEFINITIONS                                                                 \
    (TABLE_BIT(process) | TABLE_BIT(argument) | TABLE_BIT(rank) | TABLE_BIT(lane) | \
     TABLE_BIT(module) | TABLE_BIT(site) | TABLE_BIT(frame) | TABLE_BIT(fragment))

enum {
    /* Rows that may pile up before those that later ones replace are looked for. */
    STALE_POSITIONS = 32
};

static void add_total(struct digest *digest, const struct total_row *row)
{
    size_t number = index_add(&digest->fragments, row->fragment);
    if (number == digest->totals.count)
        ARRAY_ADD(&digest->totals)->fragment = row->fragment;
    struct total_row *sum = &digest->totals.items[number];
    sum->count += row->count;
    sum->time_ns += row->time_ns;
    sum->bytes += row->bytes;
}

static void drop_stale_positions(struct digest *digest)
{
    struct position_row *rows = digest->positions.items;
    struct index lanes = {0};
    size_t first = digest->positions.count;
    for (size_t i = first; i--;) {
        size_t known = lanes.count;
        if (index_add(&lanes, rows[i].lane) == known)
            rows[--first] = rows[i];
    }
    for (size_t i = 0; i < lanes.count; i++)
        rows[i] = rows[first + i];
    digest->positions.count = digest->distinct_positions = lanes.count;
    index_free(&lanes);
}

enum decoding digest_add(struct digest *digest, const struct block *block, const uint8_t *bytes,
                         struct sieve *sieve, struct tables *scratch)
{
    bool is_process = block->kind == BLOCK_PROCESS;
    sieve->copy = &digest->kept;
    sieve->copied =
        is_process ? DEFINITIONS | (digest->has_clock ? 0 : TABLE_BIT(clock)) : ALL_TABLES;
    sieve->wanted = sieve->copied | TABLE_BIT(total) | TABLE_BIT(position) | TABLE_BIT(end);
    tables_clear(scratch);
    digest->ends.count = 0;
    enum decoding decoding = tables_sift(bytes, block->size, sieve, scratch);
    if (!is_process)
        return decoding;
    digest->has_clock |= scratch->clock.count > 0;
    FOR_EACH (row, &scratch->total)
        add_total(digest, row);
    FOR_EACH (row, &scratch->position)
        *ARRAY_ADD(&digest->positions) = *row;
    FOR_EACH (row, &scratch->end)
        *ARRAY_ADD(&digest->ends) = *row;
    if (digest->positions.count >= 2 * digest->distinct_positions + STALE_POSITIONS)
        drop_stale_positions(digest);
    return decoding;
}

void digest_settle(struct digest *digest)
{
    drop_stale_positions(digest);
    index_free(&digest->fragments);
}

uint8_t *digest_rows(const struct digest *digest, struct tables *tables)
{
    struct parcel copy = {0};
    parcel_put(&copy, digest->kept.bytes, digest->kept.size);
    if (copy.size)
        tables_decode(copy.bytes, copy.size, ALL_TABLES, tables);
    FOR_EACH (row, &digest->totals)
        *ARRAY_ADD(&tables->total) = *row;
    FOR_EACH (row, &digest->positions)
        *ARRAY_ADD(&tables->position) = *row;
    FOR_EACH (row, &digest->ends)
        *ARRAY_ADD(&tables->end) = *row;
    return copy.bytes;
}

void digest_pack(const struct digest *digest, struct parcel *parcel)
{
    parcel_put_parcel(parcel, &digest->kept);
    PARCEL_PUT_ARRAY(parcel, &digest->totals);
    PARCEL_PUT_ARRAY(parcel, &digest->positions);
    PARCEL_PUT_ARRAY(parcel, &digest->ends);
}

struct digest digest_unpack(struct parcel *parcel)
{
    struct digest digest = {parcel_take_parcel(parcel)};
    PARCEL_TAKE_ARRAY(parcel, &digest.totals);
    PARCEL_TAKE_ARRAY(parcel, &digest.positions);
    PARCEL_TAKE_ARRAY(parcel, &digest.ends);
    return digest;
}

void digest_free(struct digest *digest)
{
    parcel_free(&digest->kept);
    free(digest->totals.items);
    free(digest->positions.items);
    free(digest->ends.items);
    index_free(&digest->fragments);
}
