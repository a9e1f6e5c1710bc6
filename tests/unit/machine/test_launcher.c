#include "base/array.h"
#include "machine/launcher.h"
#include "scratch.h"

#define STEP "SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=3 "
#define OPEN_MPI_4 "OMPI_COMM_WORLD_RANK=5 OMPI_MCA_orte_hnp_uri=64.0;tcp://a:1 "

static void under(const char *settings)
{
    clearenv();
    set_variables(settings);
}

static struct launch launch_under(const char *settings)
{
    under(settings);
    return launcher_launch();
}

TEST(the_rank_comes_from_the_innermost_launcher)
{
    static const struct {
        const char *settings;
        uint64_t rank;
    } CASES[] = {
        {STEP, 3},
        {STEP OPEN_MPI_4, 5},
        {STEP "PMI_RANK=6", 6},
        {STEP "PMI_RANK=3 MPI_LOCALNRANKS=2 PMI_ID=7", 7},
        {STEP "PMIX_NAMESPACE=slurm.pmix.9.0 PMIX_RANK=3 RANK=12 WORLD_SIZE=16", 12},
        {STEP "FLUX_TASK_RANK=8", 8},
        {STEP "SLURM_PTY_PORT=1 SLURM_STEP_NUM_TASKS=4", 3},
        {"PMIX_RANK=1", 1},
        {"PALS_RANKID=2", 2},
        {"MV2_COMM_WORLD_RANK=4", 4},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        uint64_t rank = UINT64_MAX;
        under(CASES[i].settings);
        assert_true(launcher_rank(&rank));
        assert_int_equal(rank, CASES[i].rank);
    }
}

TEST(batch_scripts_shells_and_stray_variables_are_no_ranks)
{
    static const char *const CASES[] = {
        "",
        "SLURM_JOB_ID=9 SLURM_PROCID=0",
        "SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_STEP_ID=4294967290",
        (STEP "SLURM_PTY_PORT=1 SLURM_STEP_NUM_TASKS=1"),
        "RANK=1",
        "PMI_RANK=",
        "PMI_RANK=-1",
        "PMI_RANK=1st",
        "PMI_RANK=99999999999999999999999",
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        uint64_t rank;
        under(CASES[i]);
        assert_false(launcher_rank(&rank));
        assert_int_equal(launcher_job(), 0);
    }
}

TEST(different_launches_differ)
{
    static const char *const CASES[] = {
        STEP,
        STEP "SLURM_STEP_ID=1",
        STEP "SLURM_JOB_ID=10",
        STEP "SLURM_RESTART_COUNT=1",
        STEP "SLURM_CLUSTER_NAME=other",
        STEP OPEN_MPI_4,
        STEP OPEN_MPI_4 "OMPI_MCA_orte_hnp_uri=64.0;tcp://a:2",
        STEP "PMIX_RANK=0 PMIX_NAMESPACE=prterun-a-1@1",
        STEP "PMIX_RANK=0 PMIX_NAMESPACE=prterun-a-2@1",
        STEP "FLUX_TASK_RANK=0 FLUX_JOB_ID=f1",
        STEP "FLUX_TASK_RANK=0 FLUX_JOB_ID=f2",
        "PALS_RANKID=0 PALS_APID=a",
        "PALS_RANKID=0 PALS_APID=b",
    };
    struct launch launches[COUNT_OF(CASES)];
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        launches[i] = launch_under(CASES[i]);
        assert_int_not_equal(launches[i].id, 0);
        for (size_t j = 0; j < i; j++) {
            assert_int_not_equal(launches[i].id, launches[j].id);
            assert_int_not_equal(launches[i].job, launches[j].job);
        }
    }
}

TEST(ranks_beside_mpirun_agree_with_those_whose_daemon_srun_started)
{
    struct launch local = launch_under("SLURM_JOB_ID=9 SLURM_PROCID=0 " OPEN_MPI_4);
    struct launch remote = launch_under(STEP OPEN_MPI_4 "OMPI_COMM_WORLD_RANK=6");
    assert_int_equal(local.id, remote.id);
    assert_int_equal(local.job, remote.job);
}

TEST(a_spawned_world_is_another_job_of_the_same_launch)
{
    static const char *const PAIRS[][2] = {
        {OPEN_MPI_4 "OMPI_MCA_ess_base_jobid=65", OPEN_MPI_4 "OMPI_MCA_ess_base_jobid=66"},
        {"PMIX_RANK=0 PMIX_NAMESPACE=prterun-a-1@1", "PMIX_RANK=0 PMIX_NAMESPACE=prterun-a-1@2"},
    };
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++) {
        struct launch parent = launch_under(PAIRS[i][0]), child = launch_under(PAIRS[i][1]);
        assert_int_equal(parent.id, child.id);
        assert_int_not_equal(parent.job, child.job);
    }
}

TEST(launchers_are_known_by_their_whole_name)
{
    assert_true(launcher_is_program("/usr/bin/mpirun.openmpi"));
    assert_true(launcher_is_program("hydra_pmi_proxy"));
    assert_false(launcher_is_program("mpirunner"));
    assert_false(launcher_is_program("/opt/srun/app"));
    assert_false(launcher_is_program(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_rank_comes_from_the_innermost_launcher),
        scratch_test(batch_scripts_shells_and_stray_variables_are_no_ranks),
        scratch_test(different_launches_differ),
        scratch_test(ranks_beside_mpirun_agree_with_those_whose_daemon_srun_started),
        scratch_test(a_spawned_world_is_another_job_of_the_same_launch),
        scratch_test(launchers_are_known_by_their_whole_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
