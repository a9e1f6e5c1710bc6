#include "format/trace_file.h"

#include "base/memory.h"
#include "scratch.h"

static const char FILE_NAME[] = "host.trace";

static struct event_row events[CHUNK_EVENTS];
static struct transfer_row transfers[CHUNK_TRANSFERS];
static uint8_t buffer[CHUNK_LIMIT];
static uint64_t values[CHUNK_TRANSFERS];

/* Of any width up to `bits`, and in some columns always the same. */
static uint64_t any_value(uint64_t *seed, uint64_t style, unsigned bits)
{
    uint64_t value = style % 3 ? random_next(seed) : style * 0x9e3779b97f4a7c15U;
    return value >> (63 - style % bits) >> 1 << style % 2;
}

static struct chunk random_chunk(uint64_t *seed, size_t event_count, size_t transfer_count)
{
    uint64_t styles[CHUNK_COLUMNS], time = 1000;
    for (size_t i = 0; i < CHUNK_COLUMNS; i++)
        styles[i] = random_next(seed);
    for (size_t i = 0; i < event_count; i++) {
        events[i].start = time += any_value(seed, styles[COLUMN_GAP], 45);
        events[i].end = time += any_value(seed, styles[COLUMN_DURATION], 45);
        events[i].bytes = any_value(seed, styles[COLUMN_BYTES], 64);
        events[i].fragment = (uint32_t)any_value(seed, styles[COLUMN_FRAGMENT], 32);
        events[i].transfers = (uint32_t)any_value(seed, styles[COLUMN_TRANSFERS], 3);
    }
    for (size_t i = 0; i < transfer_count; i++)
        transfers[i] =
            (struct transfer_row){any_value(seed, styles[COLUMN_SIZE], 64),
                                  (uint32_t)any_value(seed, styles[COLUMN_KIND], 32),
                                  (uint32_t)any_value(seed, styles[COLUMN_PEER], 32),
                                  (uint32_t)any_value(seed, styles[COLUMN_TAG], 32),
                                  (uint32_t)any_value(seed, styles[COLUMN_COMMUNICATOR], 32),
                                  (uint32_t)any_value(seed, styles[COLUMN_REQUEST], 32)};
    return (struct chunk){7, events, transfers, event_count, transfer_count};
}

static size_t encode(const struct chunk *chunk, uint32_t sequence)
{
    void *workspace = memory_zeroed(chunk_workspace_size(), 1);
    size_t size = chunk_encode(99, sequence, chunk, workspace, buffer);
    free(workspace);
    assert_true(size > 0);
    return size;
}

static void put(const char *mode, size_t size)
{
    FILE *file = fopen(FILE_NAME, mode);
    assert_int_equal(fwrite(buffer, 1, size, file), size);
    fclose(file);
}

static uint64_t value_at(enum chunk_column column, size_t row)
{
    const struct transfer_row *transfer = &transfers[row];
    if (column >= COLUMN_KIND)
        return (uint64_t[]){
            transfer->kind,         transfer->peer,    transfer->tag,
            transfer->communicator, transfer->request, transfer->bytes}[column - COLUMN_KIND];
    const struct event_row *event = &events[row];
    return (uint64_t[]){event->fragment, row ? event->start - event[-1].end : 0,
                        event->end - event->start, event->bytes, event->transfers}[column];
}

TEST(test_any_chunk_comes_back_as_it_was)
{
    uint64_t seed = 11;
    for (int round = 0; round < 60; round++) {
        struct chunk chunk = round < 3 ? random_chunk(&seed, CHUNK_EVENTS, CHUNK_TRANSFERS)
                                       : random_chunk(&seed, 1 + random_below(&seed, 500),
                                                      random_below(&seed, 3) * 300);
        put("w", encode(&chunk, 0));
        chunk_list list = {0};
        trace_file_list(FILE_NAME, &list);
        assert_int_equal(list.count, 1);
        assert_int_equal(list.items->block.end_ns, events[chunk.event_count - 1].end);
        struct chunk_reader *reader = chunk_reader_new();
        assert_true(chunk_load(reader, list.items));
        for (enum chunk_column column = 0; column < CHUNK_COLUMNS; column++) {
            assert_true(chunk_column(reader, column, values));
            for (size_t row = 0;
                 row < (column < COLUMN_KIND ? chunk.event_count : chunk.transfer_count); row++)
                assert_int_equal(values[row], value_at(column, row));
        }
        chunk_reader_free(reader);
        free(list.items);
    }
}

TEST(test_the_chunks_after_a_write_that_was_cut_short_are_found)
{
    uint64_t seed = 3;
    for (int round = 0; round < 100; round++) {
        for (uint32_t sequence = 0; sequence < 5; sequence++) {
            struct chunk chunk = random_chunk(&seed, 1 + random_below(&seed, 200), 10);
            size_t size = encode(&chunk, sequence);
            put(sequence ? "a" : "w",
                sequence == 1 ? size * random_below(&seed, 1000) / 1000 : size);
        }
        chunk_list list = {0};
        trace_file_list(FILE_NAME, &list);
        struct chunk_reader *reader = chunk_reader_new();
        unsigned whole = 0;
        FOR_EACH (chunk, &list)
            whole |= (unsigned)chunk_load(reader, chunk) << chunk->block.sequence;
        assert_int_equal(whole, 0x1d);
        chunk_reader_free(reader);
        free(list.items);
    }
}

/* The sanitizers are the judge of what it does with the rest. */
TEST(test_a_malformed_chunk_with_a_right_checksum_is_mostly_refused_and_never_overrun)
{
    uint64_t seed = 4;
    size_t refused = 0;
    for (int round = 0; round < 500; round++) {
        struct chunk chunk = random_chunk(&seed, 1 + random_below(&seed, 20), 10);
        size_t size = encode(&chunk, 0);
        for (int change = 0; change < 8; change++)
            buffer[BLOCK_HEADER_SIZE + random_below(&seed, size - BLOCK_HEADER_SIZE)] =
                (uint8_t)random_next(&seed);
        put("w", block_seal(&(struct block){.kind = BLOCK_TRACE}, buffer, size));
        chunk_list list = {0};
        trace_file_list(FILE_NAME, &list);
        struct chunk_reader *reader = chunk_reader_new();
        bool sound = list.count && chunk_load(reader, list.items);
        for (enum chunk_column column = 0; sound && column < CHUNK_COLUMNS; column++)
            sound = chunk_column(reader, column, values);
        refused += !sound;
        chunk_reader_free(reader);
        free(list.items);
    }
    assert_true(refused > 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_any_chunk_comes_back_as_it_was),
        scratch_test(test_the_chunks_after_a_write_that_was_cut_short_are_found),
        scratch_test(
            test_a_malformed_chunk_with_a_right_checksum_is_mostly_refused_and_never_overrun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
