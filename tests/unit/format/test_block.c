#include "by_hand.h"
#include "check.h"
#include "format/decode.h"
#include "random_tables.h"

#include <stdlib.h>
#include <string.h>

#define DECODE(literal, tables) \
    tables_decode((const uint8_t *)(literal), sizeof(literal) - 1, ALL_TABLES, tables)

static uint8_t buffer[1 << 16];

static size_t encode_random(uint64_t *seed, size_t most)
{
    struct tables tables = random_tables(seed, most);
    size_t size = block_encode(&(struct block){0}, &tables, buffer, sizeof buffer);
    tables_free(&tables);
    assert_true(size >= BLOCK_HEADER_SIZE);
    return size;
}

TEST(test_the_example_of_the_manual_is_what_gets_written)
{
    static const uint8_t TABLES[] = {7, 0x0b, 2, 1, 1, '/', 'a', 0, 0xac, 2};
    struct block block = {1, BLOCK_PROCESS, sizeof TABLES, 3, 0x1122334455667788, 5, 6};
    uint8_t expected[BLOCK_HEADER_SIZE + sizeof TABLES];
    memcpy(expected + BLOCK_HEADER_SIZE, TABLES, sizeof TABLES);
    by_hand_header(expected, &block);

    struct tables tables = {.module = {&(struct module_row){1, "/a", "", 300}, 1}};
    assert_int_equal(block_encode(&block, &tables, buffer, sizeof buffer), sizeof expected);
    assert_memory_equal(buffer, expected, sizeof expected);
}

TEST(test_unwanted_tables_are_left_out_and_nothing_else)
{
    for (uint64_t round = 0; round < 500; round++) {
        uint64_t seed = round;
        struct tables written = random_tables(&seed, round % 20), read = {0}, seen = {0};
        size_t size = block_encode(&(struct block){0}, &written, buffer, sizeof buffer);
        table_set unwanted =
            TABLE_BIT(usage) |
            (round % 2 ? 0 : TABLE_BIT(window) | TABLE_BIT(activity) | TABLE_BIT(module));
        assert_true(
            tables_decode(buffer + BLOCK_HEADER_SIZE, size - BLOCK_HEADER_SIZE, ~unwanted, &read));
        written.usage.count = 0;
        if (unwanted & TABLE_BIT(window))
            written.window.count = written.activity.count = written.module.count = 0;
        assert_rows_follow(&read, &written, &seen);
        assert_no_more_rows(&read, &seen);
        tables_free(&written);
        tables_free(&read);
    }
}

TEST(test_random_tables_come_back_as_they_were)
{
    for (uint64_t round = 0; round < 500; round++) {
        uint64_t seed = round;
        struct tables written = random_tables(&seed, round % 10);
        struct block block = {FORMAT_VERSION, BLOCK_SYMBOLS, 0, (uint32_t)round, seed, ~seed, 9};
        size_t size = block_encode(&block, &written, buffer, sizeof buffer);
        struct block found;
        assert_true(block_check(buffer, size, &found));
        assert_int_equal(found.size, size - BLOCK_HEADER_SIZE);
        assert_true(found.kind == block.kind && found.sequence == block.sequence &&
                    found.writer == seed && found.start_ns == ~seed && found.end_ns == 9);

        struct tables read = {0};
        struct tables seen = {0};
        assert_true(tables_decode(buffer + BLOCK_HEADER_SIZE, found.size, ALL_TABLES, &read));
        assert_rows_follow(&read, &written, &seen);
        assert_no_more_rows(&read, &seen);
        tables_free(&read);
        tables_free(&written);
    }
}

TEST(test_a_block_that_does_not_fit_writes_nothing_past_the_buffer)
{
    uint64_t seed = 1;
    struct tables tables = random_tables(&seed, 3);
    size_t size = block_encode(&(struct block){0}, &tables, buffer, sizeof buffer);
    for (size_t capacity = 0; capacity <= size; capacity++) {
        memset(buffer, 0xee, size + 1);
        assert_int_equal(block_encode(&(struct block){0}, &tables, buffer, capacity),
                         capacity == size ? size : 0);
        for (size_t i = capacity; i <= size; i++)
            assert_int_equal(buffer[i], 0xee);
    }
    tables_free(&tables);
}

TEST(test_any_flipped_bit_or_missing_byte_is_noticed)
{
    uint64_t seed = 2;
    size_t size = encode_random(&seed, 2);
    struct block block;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        assert_false(block_check(buffer, bit / 8, &block));
        buffer[bit / 8] ^= (uint8_t)(1U << bit % 8);
        assert_false(block_check(buffer, sizeof buffer, &block));
        buffer[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
    assert_true(block_check(buffer, size, &block));
}

TEST(test_unknown_tables_and_columns_are_passed_over)
{
    struct tables tables = {0};
    assert_true(DECODE("\x7f\x03\x02\x02"
                       "\x81\x01"
                       "new\0"
                       "\x05"
                       "\0"                               /* table 127 */
                       "\x05\x82\x80\x80\x80\x80\x80\x03" /* clock: columns 1, 42 and 43 */
                       "\x80\x80\x80\x80\x80\x80\x01"
                       "\x02"
                       "\x07"
                       "later\0"
                       "\x01"
                       "\x08"
                       "\0"
                       "\x02",
                       &tables));
    assert_int_equal(tables.clock.count, 2);
    assert_int_equal(tables.clock.items[0].monotonic_ns, 0);
    assert_int_equal(tables.clock.items[0].unix_ns, 7);
    assert_int_equal(tables.clock.items[1].unix_ns, 8);
    tables_free(&tables);
}

TEST(test_malformed_tables_add_no_row)
{
    struct tables tables = {0};
    assert_true(DECODE("\x05\x01\0\x01\x07", &tables));
    assert_false(DECODE("\x05\x01\0\x02\x07\x80", &tables));         /* a number without end */
    assert_false(DECODE("\x02\x01\x01\x01text", &tables));           /* a text without end */
    assert_false(DECODE("\x05\x01\x01\x01x\0", &tables));            /* a text for a number */
    assert_false(DECODE("\x05\0\0\xff\xff\xff\xff\x7f", &tables));   /* rows of no size */
    assert_false(DECODE("\x05\x01\0\xff\xff\xff\x7f\x01", &tables)); /* more rows than bytes */
    assert_false(DECODE("\x0c\x02\0\x01\x01", &tables));             /* an absent activity */
    assert_false(DECODE("\x0e\x01\0\x01\x01", &tables));             /* a usage of nobody's */
    assert_no_more_rows(&tables, &(struct tables){.clock.count = 1});
    tables_free(&tables);
}

TEST(test_mutated_tables_decode_whole_or_not_at_all)
{
    uint64_t seed = 3;
    for (size_t round = 0; round < 5000; round++) {
        size_t size = encode_random(&seed, 2) - BLOCK_HEADER_SIZE;
        size -= round % 4 ? 0 : random_below(&seed, size);
        uint8_t *bytes = memcpy(malloc(size), buffer + BLOCK_HEADER_SIZE, size);
        bytes[random_below(&seed, size)] = (uint8_t)random_next(&seed);

        struct tables tables = {0};
        if (!tables_decode(bytes, size, ALL_TABLES, &tables))
            assert_no_more_rows(&tables, &(struct tables){0});
        uint64_t owned = 0;
        FOR_EACH (window, &tables.window)
            owned += window->activities;
        assert_int_equal(owned, tables.activity.count);
        FOR_EACH (module, &tables.module)
            assert_true(strlen(module->path) < size);
        tables_free(&tables);
        free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_example_of_the_manual_is_what_gets_written),
        cmocka_unit_test(test_unwanted_tables_are_left_out_and_nothing_else),
        cmocka_unit_test(test_random_tables_come_back_as_they_were),
        cmocka_unit_test(test_a_block_that_does_not_fit_writes_nothing_past_the_buffer),
        cmocka_unit_test(test_any_flipped_bit_or_missing_byte_is_noticed),
        cmocka_unit_test(test_unknown_tables_and_columns_are_passed_over),
        cmocka_unit_test(test_malformed_tables_add_no_row),
        cmocka_unit_test(test_mutated_tables_decode_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
