#include "recorder/destination.h"
#include "scratch.h"

#include <limits.h>
#include <sys/stat.h>

static struct error error;

static const char *open_under(const char *settings)
{
    set_variables(settings);
    assert_true(destination_prepare());
    return destination_open(&error);
}

static const char *within(void **state, const char *path)
{
    assert_non_null(path);
    assert_memory_equal(path, *state, strlen(*state));
    return path + strlen(*state);
}

TEST(the_output_stays_where_it_was_asked_for)
{
    set_variables("RUBATO_OUTPUT=out");
    assert_true(destination_prepare());
    assert_int_equal(access("out", F_OK), -1);
    mkdir("elsewhere", 0700);
    assert_int_equal(chdir("elsewhere"), 0);
    clearenv();
    assert_string_equal(within(state, destination_open(&error)), "/out");
}

TEST(off_is_off_unless_it_is_zero)
{
    set_variables("RUBATO_OFF=1");
    assert_false(destination_prepare());
    set_variables("RUBATO_OFF=0");
    assert_true(destination_prepare());
}

TEST(the_id_from_rubato_run_outranks_the_launchers)
{
    assert_non_null(open_under("RUBATO_OUTPUT=out RUBATO_RUN=a PALS_RANKID=0 PALS_APID=1"));
    assert_non_null(open_under("PALS_APID=2"));
    assert_null(open_under("RUBATO_RUN=b"));
    assert_says(error, "another run");
}

TEST(a_requeued_job_gets_a_recording_of_its_own_in_the_store)
{
    char first[PATH_MAX];
    const char *path =
        open_under("RUBATO_STORE=. USER=ada SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=0");
    assert_memory_equal(within(state, path), "/./ada/9-", strlen("/./ada/9-"));
    snprintf(first, sizeof first, "%s", path);
    assert_string_equal(open_under("SLURM_PROCID=1"), first);
    assert_string_not_equal(open_under("SLURM_RESTART_COUNT=1"), first);
    assert_string_equal(within(state, open_under("RUBATO_OUTPUT=out")), "/out");
}

TEST(an_overlong_path_is_refused_and_not_cut)
{
    char path[PATH_MAX + 2] = "";
    for (size_t i = 0; i < PATH_MAX; i++)
        path[i] = "./"[i % 2];
    setenv("RUBATO_OUTPUT", path, 1);
    assert_null(open_under(""));
    assert_says(error, "too long");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_output_stays_where_it_was_asked_for),
        scratch_test(off_is_off_unless_it_is_zero),
        scratch_test(the_id_from_rubato_run_outranks_the_launchers),
        scratch_test(a_requeued_job_gets_a_recording_of_its_own_in_the_store),
        scratch_test(an_overlong_path_is_refused_and_not_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
