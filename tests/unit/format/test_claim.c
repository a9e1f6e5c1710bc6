#include "format/append.h"
#include "format/claim.h"
#include "scratch.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static struct error error;

static bool claim(const char *directory, uint64_t run, uint64_t around)
{
    return claim_directory(directory, (struct claim){run, around}, &error);
}

TEST(the_same_run_joins_and_another_is_refused)
{
    assert_true(claim("out", 1, 0));
    write_file("out/a" HOST_SUFFIX, "data");
    assert_true(claim("out", 1, 0));
    assert_false(claim("out", 2, 0));
    assert_says(error, "another run");
    assert_true(claim("out", 1, 0));
}

TEST(a_launch_and_the_processes_around_it_share_in_either_order)
{
    assert_true(claim("ranks-first", 1, 7));
    assert_true(claim("ranks-first", 7, 0));
    assert_false(claim("ranks-first", 2, 7));
    assert_true(claim("script-first", 7, 0));
    assert_true(claim("script-first", 1, 7));
    assert_false(claim("script-first", 1, 8));
}

TEST(an_empty_directory_is_taken_and_a_used_one_is_left_alone)
{
    mkdir("empty", 0700);
    assert_true(claim("empty", 1, 0));
    mkdir("used", 0700);
    write_file("used/.hidden", "");
    assert_false(claim("used", 1, 0));
    assert_says(error, "not empty");
    assert_int_equal(access("used/" CLAIM_FILE, F_OK), -1);
}

TEST(a_garbled_claim_belongs_to_nobody)
{
    mkdir("out", 0700);
    write_file("out/" CLAIM_FILE, "what?");
    assert_false(claim("out", 1, 0));
    assert_says(error, "another run");
}

TEST(a_bad_path_is_refused_with_its_cause)
{
    write_file("file", "");
    assert_false(claim("file", 1, 0));
    assert_says(error, "Not a directory");
    assert_false(claim("missing/out", 1, 0));
    assert_says(error, "No such file");
}

TEST(a_file_size_limit_raises_no_signal_and_leaves_nothing)
{
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, before.rlim_max});
    bool claimed = claim("out", 1, 0);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(claimed);
    assert_says(error, "too large");
    assert_int_equal(access("out", F_OK), -1);
}

TEST(of_two_racing_runs_all_of_one_and_none_of_the_other_get_in)
{
    enum {
        ROUNDS = 20,
        RACERS = 8
    };
    for (int round = 0; round < ROUNDS; round++) {
        char name[16];
        snprintf(name, sizeof name, "%d", round);
        int gate[2], admitted[3] = {0}, status;
        assert_int_equal(pipe(gate), 0);
        for (int i = 0; i < RACERS; i++) {
            if (fork() != 0)
                continue;
            close(gate[1]);
            int run = 1 + i % 2;
            _exit(read(gate[0], &status, 1) == 0 && claim(name, (uint64_t)run, 0) ? run : 0);
        }
        close(gate[0]);
        close(gate[1]);
        while (wait(&status) > 0)
            admitted[WEXITSTATUS(status)]++;
        assert_int_equal(admitted[1] + admitted[2], RACERS / 2);
        assert_int_equal(admitted[1] * admitted[2], 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_same_run_joins_and_another_is_refused),
        scratch_test(a_launch_and_the_processes_around_it_share_in_either_order),
        scratch_test(an_empty_directory_is_taken_and_a_used_one_is_left_alone),
        scratch_test(a_garbled_claim_belongs_to_nobody),
        scratch_test(a_bad_path_is_refused_with_its_cause),
        scratch_test(a_file_size_limit_raises_no_signal_and_leaves_nothing),
        scratch_test(of_two_racing_runs_all_of_one_and_none_of_the_other_get_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
