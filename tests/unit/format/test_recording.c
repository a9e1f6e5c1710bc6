#include "base/memory.h"
#include "by_hand.h"
#include "check.h"
#include "format/append.h"
#include "format/decode.h"
#include "random_tables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOST "a" HOST_SUFFIX

enum {
    WRITERS = 2,
    BLOCKS = 6,
    ALL_BLOCKS = (1 << BLOCKS) - 1,
};

/* Writers take turns, and a block's number is the seed of its rows. */
struct sample {
    uint8_t bytes[1 << 14];
    size_t starts[BLOCKS + 1];
};

static struct tables tables_of(uint64_t block)
{
    return random_tables(&block, 1);
}

static struct sample make_sample(void)
{
    struct sample sample = {0};
    for (uint32_t i = 0; i < BLOCKS; i++) {
        struct tables tables = tables_of(i);
        struct block block = {
            .kind = BLOCK_PROCESS, .sequence = i / WRITERS, .writer = i % WRITERS};
        size_t at = sample.starts[i];
        sample.starts[i + 1] =
            at + block_encode(&block, &tables, sample.bytes + at, sizeof sample.bytes - at);
        assert_true(sample.starts[i + 1] > at);
        tables_free(&tables);
    }
    return sample;
}

/* Checks that exactly the sample's blocks in the set `kept` are read, and closes the recording. */
static struct damage assert_holds(struct recording *recording, unsigned kept)
{
    size_t writer = 0;
    for (; kept; writer++) {
        struct stream stream;
        struct tables seen = {0};
        assert_true(writer < recording_writers(recording, BLOCK_PROCESS));
        recording_read(recording, BLOCK_PROCESS, writer, &stream);
        for (unsigned i = (unsigned)__builtin_ctz(kept); i < BLOCKS; i += WRITERS) {
            struct tables expected = tables_of(i);
            if (kept >> i & 1)
                assert_rows_follow(&stream.tables, &expected, &seen);
            kept &= ~(1U << i);
            tables_free(&expected);
        }
        assert_no_more_rows(&stream.tables, &seen);
        stream_free(&stream);
    }
    assert_int_equal(recording_writers(recording, BLOCK_PROCESS), writer);
    struct damage damage = recording_damage(recording);
    recording_close(recording);
    return damage;
}

static unsigned block_at(const struct sample *sample, size_t offset)
{
    unsigned block = 0;
    while (block < BLOCKS && sample->starts[block + 1] <= offset)
        block++;
    return block;
}

TEST(test_a_file_cut_at_any_byte_keeps_its_whole_blocks)
{
    struct sample sample = make_sample();
    for (size_t size = 0; size <= sample.starts[BLOCKS]; size++) {
        by_hand_write(HOST, "w", sample.bytes, size);
        unsigned whole = block_at(&sample, size);
        struct damage damage = assert_holds(by_hand_open(), (1U << whole) - 1);
        assert_int_equal(damage.bytes, size - sample.starts[whole]);
        assert_int_equal(damage.blocks, 0);
    }
}

TEST(test_any_flipped_byte_costs_its_own_block_alone)
{
    uint64_t seed = 1;
    struct sample sample = make_sample();
    for (size_t at = 0; at < sample.starts[BLOCKS]; at++) {
        struct sample flipped = sample;
        flipped.bytes[at] ^= (uint8_t)(1 + random_below(&seed, 255));
        by_hand_write(HOST, "w", flipped.bytes, sample.starts[BLOCKS]);
        unsigned hit = block_at(&sample, at);
        struct damage damage = assert_holds(by_hand_open(), ALL_BLOCKS & ~(1U << hit));
        assert_int_equal(damage.bytes, sample.starts[hit + 1] - sample.starts[hit]);
        assert_int_equal(damage.blocks, hit < BLOCKS - WRITERS);
    }
}

TEST(test_garbage_and_torn_writes_between_blocks_are_skipped_and_counted)
{
    uint64_t seed = 2;
    struct sample sample = make_sample();
    for (size_t round = 0; round < 200; round++) {
        size_t garbage = 0;
        by_hand_write(HOST, "w", "", 0);
        for (size_t i = 0; i < BLOCKS; i++) {
            const uint8_t *block = sample.bytes + sample.starts[i];
            size_t size = sample.starts[i + 1] - sample.starts[i];
            uint64_t noise[] = {random_next(&seed), seed * seed, 0};
            size_t noisy = random_below(&seed, sizeof noise);
            size_t torn = random_below(&seed, size - sizeof noise);
            by_hand_write(HOST, "a", noise, noisy);
            by_hand_write(HOST, "a", block, torn);
            by_hand_write(HOST, "a", block, size);
            garbage += noisy + torn;
        }
        assert_int_equal(assert_holds(by_hand_open(), ALL_BLOCKS).bytes, garbage);
    }
}

TEST(test_a_growing_file_reads_as_it_was_when_opened)
{
    struct sample sample = make_sample();
    size_t written = sample.starts[3] + BLOCK_HEADER_SIZE + 1;
    by_hand_write(HOST, "w", sample.bytes, written);
    struct recording *early = by_hand_open();
    by_hand_write(HOST, "a", sample.bytes + written, sample.starts[BLOCKS] - written);
    assert_holds(early, (1U << 3) - 1);
    assert_int_equal(assert_holds(by_hand_open(), ALL_BLOCKS).bytes, 0);
}

TEST(test_blocks_that_vanish_after_opening_are_damage)
{
    struct sample sample = make_sample();
    by_hand_write(HOST, "w", sample.bytes, sample.starts[BLOCKS]);
    struct recording *recording = by_hand_open();
    assert_int_equal(truncate(HOST, (off_t)sample.starts[4]), 0);
    assert_int_equal(assert_holds(recording, (1U << 4) - 1).blocks, 2);
}

TEST(test_copies_links_unknown_kinds_and_strangers_add_nothing)
{
    struct sample sample = make_sample();
    by_hand_block(HOST, (struct block){1, 200}, "\xff not tables", 12);
    by_hand_write(HOST, "a", sample.bytes, sample.starts[BLOCKS]);
    by_hand_write(HOST, "a", sample.bytes, sample.starts[BLOCKS]);
    assert_int_equal(symlink(HOST, "b" HOST_SUFFIX), 0);
    by_hand_write("._" HOST, "w", "fork", 4);
    by_hand_write("notes.txt", "w", "slow", 4);
    struct damage damage = assert_holds(by_hand_open(), ALL_BLOCKS);
    assert_int_equal(damage.bytes + damage.blocks, 0);
}

TEST(test_a_malformed_block_is_counted_once_and_from_the_start)
{
    struct sample sample = make_sample();
    by_hand_write(HOST, "w", sample.bytes, sample.starts[BLOCKS]);
    by_hand_block(HOST, (struct block){1, BLOCK_PROCESS, .sequence = BLOCKS / WRITERS}, "\x05", 1);
    struct recording *recording = by_hand_open();
    assert_int_equal(recording_damage(recording).blocks, 1);
    assert_int_equal(assert_holds(recording, ALL_BLOCKS).blocks, 1);
}

TEST(test_windows_follow_their_block_and_only_the_last_block_ends_a_process)
{
    struct window_row windows[] = {{2}, {UINT64_MAX}, {1}};
    struct tables tables = {.window = {windows, 2}, .end = {&(struct end_row){END_EXEC}, 1}};
    struct block block = {.kind = BLOCK_PROCESS, .start_ns = 1000, .end_ns = 8000};
    struct error error;
    assert_true(append_block(".", HOST, &block, &tables, &error));
    block = (struct block){.kind = BLOCK_PROCESS, .sequence = 1, .start_ns = 9000, .end_ns = 9500};
    assert_true(append_block(".", HOST, &block, &(struct tables){.window = {windows, 3}}, &error));

    struct recording *recording = by_hand_open();
    struct stream stream;
    recording_read(recording, BLOCK_PROCESS, 0, &stream);
    static const nanoseconds STARTS[] = {1000, 3000, 9000, 11000};
    assert_int_equal(stream.window_starts.count, 5);
    assert_memory_equal(stream.window_starts.items, STARTS, sizeof STARTS);
    assert_true(stream.window_starts.items[4] > UINT64_MAX - MICROSECOND);
    assert_true(stream.start_ns == 1000 && stream.end_ns == 9500);
    assert_int_equal(stream.tables.end.count, 0);
    stream_free(&stream);
    recording_close(recording);
}

/* The reader holds two of the largest blocks at a time. */
TEST(test_blocks_are_found_on_and_across_the_edges_of_the_readers_buffer)
{
    const size_t largest = BLOCK_HEADER_SIZE + BLOCK_LIMIT;
    struct sample sample = make_sample();
    const size_t gaps[] = {largest - 1, largest, 2 * largest - 100, 2 * largest - 2};
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        by_hand_write(HOST, "w", "", 0);
        assert_int_equal(truncate(HOST, (off_t)gaps[i]), 0);
        by_hand_write(HOST, "a", sample.bytes, sample.starts[BLOCKS]);
        assert_int_equal(assert_holds(by_hand_open(), ALL_BLOCKS).bytes, gaps[i]);
    }
}

TEST(test_a_file_of_the_largest_blocks_reads_whole)
{
    const size_t longest = BLOCK_LIMIT - 5; /* a table's heading, and the text's end */
    char *text = memory_zeroed(longest + 2, 1);
    struct tables tables = {.argument = {&(struct argument_row){text}, 1}};
    const size_t lengths[] = {1, longest, longest, 3, longest, longest + 1};
    struct error error;
    for (uint32_t i = 0; i < COUNT_OF(lengths); i++) {
        memset(text, 'x', lengths[i]);
        text[lengths[i]] = '\0';
        struct block block = {.kind = BLOCK_LAUNCH, .sequence = i};
        assert_int_equal(append_block(".", HOST, &block, &tables, &error), lengths[i] <= longest);
    }
    free(text);

    struct recording *recording = by_hand_open();
    struct stream stream;
    recording_read(recording, BLOCK_LAUNCH, 0, &stream);
    assert_int_equal(stream.tables.argument.count, COUNT_OF(lengths) - 1);
    for (size_t i = 0; i < COUNT_OF(lengths) - 1; i++)
        assert_int_equal(strlen(stream.tables.argument.items[i].text), lengths[i]);
    assert_int_equal(recording_damage(recording).bytes, 0);
    stream_free(&stream);
    recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_DIRECTORY(test_a_file_cut_at_any_byte_keeps_its_whole_blocks),
        IN_DIRECTORY(test_any_flipped_byte_costs_its_own_block_alone),
        IN_DIRECTORY(test_garbage_and_torn_writes_between_blocks_are_skipped_and_counted),
        IN_DIRECTORY(test_a_growing_file_reads_as_it_was_when_opened),
        IN_DIRECTORY(test_blocks_that_vanish_after_opening_are_damage),
        IN_DIRECTORY(test_copies_links_unknown_kinds_and_strangers_add_nothing),
        IN_DIRECTORY(test_a_malformed_block_is_counted_once_and_from_the_start),
        IN_DIRECTORY(test_windows_follow_their_block_and_only_the_last_block_ends_a_process),
        IN_DIRECTORY(test_blocks_are_found_on_and_across_the_edges_of_the_readers_buffer),
        IN_DIRECTORY(test_a_file_of_the_largest_blocks_reads_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
