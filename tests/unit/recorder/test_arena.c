#include "check.h"

#include "recorder/arena.h"

#include <pthread.h>
#include <string.h>

enum {
    THREADS = 4,
    BLOCKS = 2000,
};

struct taker {
    unsigned char mark;
    unsigned char *blocks[BLOCKS];
    size_t sizes[BLOCKS];
    size_t dirty; /* bytes that were not zero when taken */
};

static void *take_blocks(void *argument)
{
    struct taker *taker = argument;
    uint64_t seed = taker->mark;
    for (size_t i = 0; i < BLOCKS; i++) {
        size_t size = taker->sizes[i] = 1 + random_below(&seed, i % 500 ? 1000 : 200000);
        unsigned char *block = taker->blocks[i] = arena_take(size);
        for (size_t at = 0; block && at < size; at++) {
            taker->dirty += block[at] != 0;
            block[at] = taker->mark;
        }
    }
    return NULL;
}

TEST(test_blocks_taken_at_once_are_zeroed_aligned_and_apart)
{
    static struct taker takers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        takers[i].mark = (unsigned char)(i + 1);
        assert_int_equal(pthread_create(&threads[i], NULL, take_blocks, &takers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (const struct taker *taker = takers; taker < takers + THREADS; taker++) {
        assert_int_equal(taker->dirty, 0);
        for (size_t i = 0; i < BLOCKS; i++) {
            const unsigned char *block = taker->blocks[i];
            assert_non_null(block);
            assert_int_equal((uintptr_t)block % 64, 0);
            assert_int_equal(block[0], taker->mark);
            assert_memory_equal(block, block + 1, taker->sizes[i] - 1);
        }
    }
}

TEST(test_detail_runs_out_first_and_then_everything_until_a_restart)
{
    const size_t megabyte = 1 << 20;
    size_t taken = 0;
    arena_restart();
    for (; arena_has_room_for_detail(); taken++)
        assert_non_null(arena_take(megabyte));
    assert_int_equal(taken, 16);
    while (arena_take(megabyte))
        taken++;
    assert_int_equal(taken, 64);
    assert_null(arena_take(1));
    assert_string_equal(arena_copy_text("lost"), "");

    arena_restart();
    assert_string_equal(arena_copy_text("kept"), "kept");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_blocks_taken_at_once_are_zeroed_aligned_and_apart),
        cmocka_unit_test(test_detail_runs_out_first_and_then_everything_until_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
