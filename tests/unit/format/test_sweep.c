/* The quick ways to read a recording give what reading each process whole gives. */
#include "base/memory.h"
#include "base/parallel.h"
#include "base/shared.h"
#include "by_hand.h"
#include "check.h"
#include "format/append.h"
#include "format/sweep.h"
#include "random_tables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOST "a" HOST_SUFFIX

enum {
    PROCESSES = 24,
    BLOCKS = 40,
    FEW = 5, /* fragments, and lanes */
};

/* Two hosts, whose processes take turns. */
static struct recording *random_recording(uint64_t seed)
{
    for (uint32_t i = 0; i < PROCESSES * BLOCKS; i++) {
        struct tables tables = random_tables(&seed, 3);
        FOR_EACH (total, &tables.total)
            total->fragment %= FEW;
        FOR_EACH (position, &tables.position)
            position->lane %= FEW;
        struct block block = {
            .kind = BLOCK_PROCESS, .writer = i % PROCESSES, .sequence = i / PROCESSES};
        struct error error;
        assert_true(append_block(".", i % 2 ? HOST : "b" HOST_SUFFIX, &block, &tables, &error));
        tables_free(&tables);
    }
    return by_hand_open();
}

struct ending {
    struct total_row totals[FEW];
    struct position_row positions[FEW];
};

static struct ending ending_of(const struct tables *tables)
{
    struct ending ending = {0};
    FOR_EACH (total, &tables->total) {
        ending.totals[total->fragment].count += total->count;
        ending.totals[total->fragment].time_ns += total->time_ns;
        ending.totals[total->fragment].bytes += total->bytes;
    }
    FOR_EACH (position, &tables->position)
        ending.positions[position->lane] = *position;
    return ending;
}

TEST(test_a_digest_has_the_definitions_the_sums_and_the_last_positions_without_the_files)
{
    struct recording *recording = random_recording(1);
    struct stream wholes[PROCESSES];
    for (size_t i = 0; i < PROCESSES; i++)
        recording_read(recording, BLOCK_PROCESS, i, &wholes[i]);
    assert_int_equal(unlink(HOST), 0);
    for (size_t i = 0; i < PROCESSES; i++) {
        struct stream digest;
        recording_read_digest(recording, i, &digest);
        const struct tables *whole = &wholes[i].tables;
        struct ending expected = ending_of(whole), found = ending_of(&digest.tables);
        assert_memory_equal(&found, &expected, sizeof found);
        assert_true(digest.tables.total.count <= FEW && digest.tables.position.count <= FEW);
        assert_int_equal(digest.tables.window.count + digest.tables.outlier.count, 0);
        struct tables kept = {0}, seen = {0};
        kept.site = whole->site;
        kept.fragment = whole->fragment;
        *ARRAY_ADD(&kept.clock) = whole->clock.items[0];
        assert_rows_follow(&digest.tables, &kept, &seen);
        assert_int_equal(digest.tables.site.count, whole->site.count);
        free(kept.clock.items);
        stream_free(&digest);
        stream_free(&wholes[i]);
    }
    recording_close(recording);
}

static uint64_t sum_of(const struct stream *stream)
{
    uint64_t sum = 1;
    FOR_EACH (usage, &stream->tables.usage)
        sum = 31 * sum + usage->time_us;
    FOR_EACH (neighbour, &stream->tables.neighbour)
        sum = 31 * sum + strlen(neighbour->name);
    return sum;
}

static void add_sum(void *context, size_t item, struct blocks *blocks, size_t worker)
{
    (void)worker;
    struct stream stream = {0};
    blocks_read(blocks, TABLE_BIT(usage) | TABLE_BIT(neighbour), &stream);
    ADD_SHARED(((uint64_t *)context)[item], sum_of(&stream));
    stream_free(&stream);
}

TEST(test_a_sweep_visits_any_choice_of_processes_once)
{
    uint64_t seed = 2;
    struct recording *recording = random_recording(seed);
    for (uint64_t rarity = 1; rarity < 8; rarity++) {
        size_t writers[PROCESSES], count = 0;
        for (size_t i = PROCESSES; i--;)
            if (!random_below(&seed, rarity))
                writers[count++] = i;
        uint64_t sums[PROCESSES] = {0};
        recording_sweep(recording, NULL, writers, count, TABLE_BIT(usage) | TABLE_BIT(neighbour),
                        add_sum, sums);
        for (size_t i = 0; i < count; i++) {
            struct stream whole;
            recording_read(recording, BLOCK_PROCESS, writers[i], &whole);
            assert_int_equal(sums[i], sum_of(&whole));
            stream_free(&whole);
        }
    }
    assert_int_equal(recording_damage(recording).blocks, 0);
    recording_close(recording);
}

TEST(test_a_block_is_found_wherever_a_read_ends)
{
    const size_t read_size = 256 << 10;
    struct tables tables = {.argument = {&(struct argument_row){"word"}, 1}};
    for (size_t gap = read_size - (size_t)2 * BLOCK_HEADER_SIZE; gap <= read_size + 1; gap++) {
        struct error error;
        by_hand_write(HOST, "w", "", 0);
        assert_int_equal(truncate(HOST, (off_t)gap), 0);
        assert_true(
            append_block(".", HOST, &(struct block){.kind = BLOCK_PROCESS}, &tables, &error));
        struct recording *recording = by_hand_open();
        assert_int_equal(recording_writers(recording, BLOCK_PROCESS), 1);
        assert_int_equal(recording_damage(recording).bytes, gap);
        recording_close(recording);
    }
}

int main(void)
{
    setenv(THREADS_VARIABLE, "2", 1);
    const struct CMUnitTest tests[] = {
        IN_DIRECTORY(
            test_a_digest_has_the_definitions_the_sums_and_the_last_positions_without_the_files),
        IN_DIRECTORY(test_a_sweep_visits_any_choice_of_processes_once),
        IN_DIRECTORY(test_a_block_is_found_wherever_a_read_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
