#include "format/digest.h"

#include "base/hash.h"
#include "format/schema.h"

#include <stdlib.h>
#include <string.h>

/* These grow with the run, and stay in the file. A table that is named nowhere here is kept whole.
 */
#define TIME_SERIES                                                                               \
    (TABLE_BIT(window) | TABLE_BIT(activity) | TABLE_BIT(usage) | TABLE_BIT(outlier) |            \
     TABLE_BIT(gpu_usage) | TABLE_BIT(gpu_reading) | TABLE_BIT(gpu_tenant) |                      \
     TABLE_BIT(neighbour) | TABLE_BIT(detail) | TABLE_BIT(sample_batch) | TABLE_BIT(task_batch) | \
     TABLE_BIT(meter_stretch) | TABLE_BIT(zone_spell) | TABLE_BIT(trial))

/* In these a row replaces earlier ones that agree with it in so many first columns, all numbers. */
static const struct revised {
    table_set table;
    size_t key_columns;
} REVISED[] = {
    {TABLE_BIT(position), 1},      {TABLE_BIT(trace), 0},       {TABLE_BIT(zone), 1},
    {TABLE_BIT(zone_total), 2},    {TABLE_BIT(zone_event), 1},  {TABLE_BIT(zone_count), 3},
    {TABLE_BIT(sampled_event), 1}, {TABLE_BIT(task_record), 0},
};

enum {
    UNTIDY_BYTES = 2048 /* that may pile up, beyond as many as were tidy */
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

static void drop_replaced(struct tables *tables, const struct revised *revised)
{
    const struct schema *schema = &SCHEMAS[__builtin_ctzll(revised->table)];
    struct rows *rows = rows_of(tables, schema);
    char *bytes = rows->items;
    size_t size = schema->columns * sizeof(union value), first = rows->count;
    struct index keys = {0};
    for (size_t i = rows->count; i--;) {
        size_t known = keys.count;
        uint64_t key = hash_bytes(bytes + i * size, revised->key_columns * sizeof(union value), 0);
        if (index_add(&keys, key) == known)
            memmove(bytes + --first * size, bytes + i * size, size);
    }
    rows->count = keys.count;
    if (first)
        memmove(bytes, bytes + first * size, rows->count * size);
    index_free(&keys);
}

/* What does not fit a block stays as it is. */
static void tidy(struct digest *digest)
{
    struct tables tables = {0};
    tables_decode(digest->kept.bytes, digest->kept.size, ALL_TABLES, &tables);
    for (size_t i = 0; i < COUNT_OF(REVISED); i++)
        drop_replaced(&tables, &REVISED[i]);
    struct parcel block = {0};
    uint8_t *bytes = parcel_extend(&block, BLOCK_HEADER_SIZE + digest->kept.size);
    size_t size = block_encode(&(struct block){0}, &tables, bytes, block.size);
    if (size) {
        parcel_free(&digest->kept);
        parcel_put(&digest->kept, bytes + BLOCK_HEADER_SIZE, size - BLOCK_HEADER_SIZE);
    }
    digest->tidy_size = digest->kept.size;
    parcel_free(&block);
    tables_free(&tables);
}

enum decoding digest_add(struct digest *digest, const struct block *block, const uint8_t *bytes,
                         struct sieve *sieve, struct tables *scratch)
{
    bool is_process = block->kind == BLOCK_PROCESS;
    sieve->copy = &digest->kept;
    table_set apart = TABLE_BIT(total) | TABLE_BIT(end);
    sieve->wanted =
        is_process ? ~(TIME_SERIES | (digest->has_clock ? TABLE_BIT(clock) : 0)) : ALL_TABLES;
    sieve->copied = is_process ? sieve->wanted & ~apart : ALL_TABLES;
    tables_clear(scratch);
    digest->ends.count = 0;
    enum decoding decoding = tables_sift(bytes, block->size, sieve, scratch);
    if (!is_process)
        return decoding;
    digest->has_clock |= scratch->clock.count > 0;
    FOR_EACH (row, &scratch->total)
        add_total(digest, row);
    FOR_EACH (row, &scratch->end)
        *ARRAY_ADD(&digest->ends) = *row;
    if (digest->kept.size > 2 * digest->tidy_size + UNTIDY_BYTES)
        tidy(digest);
    return decoding;
}

void digest_settle(struct digest *digest)
{
    if (digest->tidy_size)
        tidy(digest);
    ARRAY_TRIM(&digest->totals);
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
    FOR_EACH (row, &digest->ends)
        *ARRAY_ADD(&tables->end) = *row;
    return copy.bytes;
}

void digest_pack(const struct digest *digest, struct parcel *parcel)
{
    parcel_put_parcel(parcel, &digest->kept);
    PARCEL_PUT_ARRAY(parcel, &digest->totals);
    PARCEL_PUT_ARRAY(parcel, &digest->ends);
}

struct digest digest_unpack(struct parcel *parcel)
{
    struct digest digest = {parcel_take_parcel(parcel)};
    PARCEL_TAKE_ARRAY(parcel, &digest.totals);
    PARCEL_TAKE_ARRAY(parcel, &digest.ends);
    return digest;
}

void digest_free(struct digest *digest)
{
    parcel_free(&digest->kept);
    free(digest->totals.items);
    free(digest->ends.items);
    index_free(&digest->fragments);
}
