#include "base/memory.h"
#include "by_hand.h"
#include "check.h"
#include "format/append.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOST "a" HOST_SUFFIX

static const struct block PROCESS = {FORMAT_VERSION, BLOCK_PROCESS};

TEST(test_what_is_no_recording_is_refused_with_the_cause)
{
    assert_refused(".", "is not a recording");
    by_hand_write("notes.txt", "w", "", 0);
    assert_refused(".", "is not a recording");
    assert_refused("notes.txt", "Not a directory");
    assert_refused("absent", "No such file or directory");
    assert_int_equal(mkfifo(HOST, 0600), 0);
    assert_refused(".", HOST ": it is not a plain file");
}

TEST(test_a_newer_format_is_refused_by_its_header_alone)
{
    by_hand_block(HOST, PROCESS, "", 0);
    by_hand_block(HOST, (struct block){FORMAT_VERSION + 1, BLOCK_PROCESS}, "new", 3);
    assert_int_equal(truncate(HOST, (off_t)2 * BLOCK_HEADER_SIZE), 0);
    assert_refused(".", "use a newer Rubato");
}

TEST(test_rows_that_would_dwarf_their_file_are_refused)
{
    static const uint8_t FOUR_MILLION_ACTIVITIES[] = {13, 1, 0, 0x80, 0x80, 0x80, 2};
    size_t size = sizeof FOUR_MILLION_ACTIVITIES + (4 << 20);
    uint8_t *tables = memory_zeroed(size, 1);
    memcpy(tables, FOUR_MILLION_ACTIVITIES, sizeof FOUR_MILLION_ACTIVITIES);
    by_hand_block(HOST, PROCESS, tables, size);
    free(tables);
    assert_refused(".", "times its size in memory");
}

TEST(test_too_many_ranks_are_refused)
{
    struct rank_row rank = {RANK_LIMIT - 1, RANK_LIMIT};
    struct tables tables = {.rank = {&rank, 1}};
    struct error error;
    assert_true(append_block(".", HOST, &PROCESS, &tables, &error));
    recording_close(by_hand_open());
    rank.size++;
    assert_true(append_block(".", "b" HOST_SUFFIX, &PROCESS, &tables, &error));
    assert_refused(".", "at most 1048576 ranks");
}

TEST(test_too_many_processes_are_refused)
{
    size_t count = WRITER_LIMIT + 1;
    uint8_t *bytes = memory_zeroed(count, BLOCK_HEADER_SIZE);
    for (struct block block = PROCESS; block.writer < count; block.writer++)
        by_hand_header(bytes + block.writer * BLOCK_HEADER_SIZE, &block);
    by_hand_write(HOST, "w", bytes, count * BLOCK_HEADER_SIZE);
    free(bytes);
    assert_refused(".", "at most 1048576 processes");
}

/* Checking each of these in full would hash 100 GB. */
TEST(test_a_file_of_headers_that_promise_much_is_refused)
{
    size_t count = 100000;
    uint8_t *bytes = memory_zeroed(count, BLOCK_HEADER_SIZE);
    by_hand_header(bytes, &(struct block){FORMAT_VERSION, BLOCK_PROCESS, 1 << 20});
    for (size_t i = 1; i < count; i++)
        memcpy(bytes + i * BLOCK_HEADER_SIZE, bytes, BLOCK_HEADER_SIZE);
    by_hand_write(HOST, "w", bytes, count * BLOCK_HEADER_SIZE);
    free(bytes);
    assert_refused(".", "is damaged");
}

TEST(test_a_terabyte_of_holes_is_refused)
{
    by_hand_block(HOST, PROCESS, "", 0);
    assert_int_equal(truncate(HOST, (off_t)1 << 40), 0);
    assert_refused(".", "is damaged");
}

static void assert_not_appended(const char *file, const char *reason)
{
    struct error error;
    assert_false(append_block(".", file, &PROCESS, &(struct tables){0}, &error));
    assert_non_null(strstr(error.message, reason));
}

TEST(test_blocks_are_appended_to_plain_files_alone)
{
    by_hand_write("precious", "w", "", 0);
    assert_int_equal(symlink("precious", "link"), 0);
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_not_appended("link", "not a plain file");
    assert_not_appended("fifo", "not a plain file");
    struct stat status;
    assert_true(stat("precious", &status) == 0 && status.st_size == 0);
}

TEST(test_a_limit_on_file_size_is_an_error_and_no_signal)
{
    struct rlimit usual;
    struct error error;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, usual.rlim_max}), 0);
    bool appended = append_block(".", HOST, &PROCESS, &(struct tables){0}, &error);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_false(appended);
    assert_non_null(strstr(error.message, "File too large"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_DIRECTORY(test_what_is_no_recording_is_refused_with_the_cause),
        IN_DIRECTORY(test_a_newer_format_is_refused_by_its_header_alone),
        IN_DIRECTORY(test_rows_that_would_dwarf_their_file_are_refused),
        IN_DIRECTORY(test_too_many_ranks_are_refused),
        IN_DIRECTORY(test_too_many_processes_are_refused),
        IN_DIRECTORY(test_a_file_of_headers_that_promise_much_is_refused),
        IN_DIRECTORY(test_a_terabyte_of_holes_is_refused),
        IN_DIRECTORY(test_blocks_are_appended_to_plain_files_alone),
        IN_DIRECTORY(test_a_limit_on_file_size_is_an_error_and_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
