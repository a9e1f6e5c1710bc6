#include "base/array.h"
#include "machine/store.h"
#include "scratch.h"

#include <sys/stat.h>

static struct error error;

TEST(a_recording_is_named_as_users_know_the_job)
{
    static const char *const CASES[][2] = {
        {"", "base/ada/app-0000002a.rubato"},
        {"SLURM_JOB_ID=12", "base/ada/12-0000002a.rubato"},
        {"SLURM_JOB_ID=13 SLURM_ARRAY_JOB_ID=12 SLURM_ARRAY_TASK_ID=0",
         "base/ada/12_0-0000002a.rubato"},
        {"PBS_JOBID=12[3].head", "base/ada/12_3_.head-0000002a.rubato"},
        {"LSB_JOBID=12 LSB_JOBINDEX=0", "base/ada/12-0000002a.rubato"},
        {"LSB_JOBID=12 LSB_JOBINDEX=4", "base/ada/12_4-0000002a.rubato"},
        {"USER=.. SLURM_JOB_ID=../x", "base/_./_._x-0000002a.rubato"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char path[128];
        clearenv();
        set_variables("USER=ada");
        set_variables(CASES[i][0]);
        store_path("base", "app", 42, path, sizeof path);
        assert_string_equal(path, CASES[i][1]);
    }
}

TEST(a_users_directory_is_private)
{
    assert_true(store_enter("ada/1.rubato", &error));
    assert_true(store_enter("ada/2.rubato", &error));
    struct stat status;
    assert_int_equal(stat("ada", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
}

TEST(a_link_or_a_directory_open_to_others_is_refused)
{
    mkdir("open", 0700);
    assert_int_equal(symlink("open", "link"), 0);
    assert_false(store_enter("link/1.rubato", &error));
    assert_says(error, "not a directory of yours");
    chmod("open", 0777);
    assert_false(store_enter("open/1.rubato", &error));
    assert_says(error, "others can write");
}

TEST(a_directory_planted_by_another_user_is_refused)
{
    mkdir("ada", 0700);
    if (chown("ada", geteuid() + 1, (gid_t)-1) != 0) {
        print_message("only root can give a directory away\n");
        skip();
    }
    assert_false(store_enter("ada/1.rubato", &error));
    assert_says(error, "not a directory of yours");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_recording_is_named_as_users_know_the_job),
        scratch_test(a_users_directory_is_private),
        scratch_test(a_link_or_a_directory_open_to_others_is_refused),
        scratch_test(a_directory_planted_by_another_user_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
