/*
 * Simulated training jobs. Each step, every rank launches a copy, a kernel and an all-reduce, and
 * waits for its GPU. The true loss is known from the same job without the disturbance.
 */
#include "scratch.h"

#include "analysis/study.h"
#include "format/append.h"
#include "format/decode.h"

#include <math.h>

enum {
    RANKS = 4,
    STEPS = 300,
    LAUNCH = 1, /* sites, and their fragments */
    WAIT,
    BETWEEN,
    KERNEL = 1, /* works */
    COPY,
    REDUCTION,
};

static const double HOST_S = 0.001, COPY_S = 0.008, KERNEL_S = 0.04, REDUCTION_S = 0.001;

/* What rank 2 meets within `when`. Zeroed, it is quiet. */
static struct plant {
    struct interval when;
    double kernel_excess, copy_excess, delay_s; /* the first two as shares of the usual */
    uint64_t clock_drop_mhz, limits, lost_lanes, tenant;
    double preempted_s; /* of a step */
    bool is_ahead;      /* the thread has queued its launches by then */
    bool idle_tenant;   /* throughout */
} plant;

static struct study *study;
static double true_loss_s;
static uint64_t seed;

static uint64_t ns(double time_s)
{
    return (uint64_t)llround(time_s * 1e9);
}

static void describe(struct tables *tables, uint64_t rank)
{
    *ARRAY_ADD(&tables->process) =
        (struct process_row){100 + rank, 1, "node", "train", SECOND, rank + 1};
    *ARRAY_ADD(&tables->rank) = (struct rank_row){rank, RANKS, .ready_ns = SECOND};
    *ARRAY_ADD(&tables->clock) = (struct clock_row){SECOND, SECOND};
    *ARRAY_ADD(&tables->site) =
        (struct site_row){LAUNCH, "cudaLaunchKernel", CALL_GPU_LAUNCH, "step", "train.py", 7};
    *ARRAY_ADD(&tables->site) =
        (struct site_row){WAIT, "cudaStreamSynchronize", CALL_GPU_WAIT, "step", "train.py", 9};
    *ARRAY_ADD(&tables->fragment) = (struct fragment_row){LAUNCH, .to = LAUNCH};
    *ARRAY_ADD(&tables->fragment) = (struct fragment_row){WAIT, .to = WAIT};
    *ARRAY_ADD(&tables->fragment) = (struct fragment_row){BETWEEN, 0, true, WAIT, LAUNCH};
    *ARRAY_ADD(&tables->gpu_state) = (struct gpu_state_row){GPU_FINISHED, ""};
    *ARRAY_ADD(&tables->gpu_device) = (struct gpu_device_row){0, "H100", "GPU-0", rank + 1, ""};
    *ARRAY_ADD(&tables->gpu_work) =
        (struct gpu_work_row){KERNEL, 0, GPU_KERNEL, "_Z4gemmPf", LAUNCH, 64, 1, 1, 256, 1, 1};
    *ARRAY_ADD(&tables->gpu_work) =
        (struct gpu_work_row){COPY, 0, GPU_COPY, "copy to device", LAUNCH};
    *ARRAY_ADD(&tables->gpu_work) =
        (struct gpu_work_row){REDUCTION, 0, GPU_COLLECTIVE, "ncclDevKernel_AllReduce", LAUNCH};
    *ARRAY_ADD(&tables->end) = (struct end_row){END_EXIT};
}

static double run_work(struct tables *tables, uint64_t work, double start_s, double delay_s,
                       double time_s)
{
    *ARRAY_ADD(&tables->gpu_usage) = (struct gpu_usage_row){
        work, SECOND + ns(start_s + delay_s), ns(time_s), 1, ns(time_s), ns(time_s), ns(delay_s)};
    return start_s + delay_s + time_s;
}

/* A step is one window. */
static void end_step(struct tables *tables, const struct plant *now, struct interval step)
{
    uint64_t length_us = ns(step.end) / 1000 - ns(step.start) / 1000,
             off_us = ns(now->preempted_s) / 1000;
    uint64_t host_us = ns(HOST_S) / 1000 + (now->is_ahead ? 0 : off_us);
    uint64_t start_ns = SECOND + ns(step.start);
    *ARRAY_ADD(&tables->window) = (struct window_row){length_us, 1};
    *ARRAY_ADD(&tables->activity) =
        (struct activity_row){0, 2, off_us, off_us, .synchronisation_us = length_us - host_us};
    *ARRAY_ADD(&tables->usage) = (struct usage_row){BETWEEN, 1, host_us};
    *ARRAY_ADD(&tables->usage) = (struct usage_row){WAIT, 1, length_us - host_us};
    *ARRAY_ADD(&tables->total) = (struct total_row){BETWEEN, 1, host_us * 1000};
    *ARRAY_ADD(&tables->total) = (struct total_row){WAIT, 1, (length_us - host_us) * 1000};
    *ARRAY_ADD(&tables->gpu_reading) =
        (struct gpu_reading_row){0,           start_ns, length_us, 2000 - now->clock_drop_mhz,
                                 now->limits, 70,       4,         16 - now->lost_lanes};
    if (now->tenant)
        *ARRAY_ADD(&tables->gpu_tenant) =
            (struct gpu_tenant_row){0, start_ns, length_us, now->tenant, "miner"};
    if (plant.idle_tenant)
        *ARRAY_ADD(&tables->gpu_tenant) =
            (struct gpu_tenant_row){0, start_ns, length_us, 9, "notebook"};
}

static double run_step(struct tables *tables, double start_s)
{
    static const struct plant QUIET;
    const struct plant *now[RANKS];
    double ready_s[RANKS], end_s = 0;
    for (size_t rank = 0; rank < RANKS; rank++) {
        bool is_hit = rank == 2 && start_s >= plant.when.start && start_s < plant.when.end;
        const struct plant *own = now[rank] = is_hit ? &plant : &QUIET;
        double time_s = start_s + HOST_S + (own->is_ahead ? 0 : own->preempted_s);
        double jitter = random_between(&seed, 0.98, 1.02);
        time_s = run_work(&tables[rank], COPY, time_s, 0, COPY_S * (1 + own->copy_excess));
        ready_s[rank] = run_work(&tables[rank], KERNEL, time_s, own->delay_s,
                                 KERNEL_S * jitter * (1 + own->kernel_excess));
        end_s = fmax(end_s, ready_s[rank] + REDUCTION_S);
    }
    for (size_t rank = 0; rank < RANKS; rank++) {
        run_work(&tables[rank], REDUCTION, ready_s[rank], 0, end_s - ready_s[rank]);
        end_step(&tables[rank], now[rank], (struct interval){start_s, end_s});
    }
    return end_s;
}

static double run_job(struct plant what, bool is_recorded)
{
    struct tables tables[RANKS] = {0};
    struct error error;
    double time_s = 0;
    plant = what;
    seed = 1;
    for (size_t step = 0; step < STEPS; step++)
        time_s = run_step(tables, time_s);
    for (size_t rank = 0; rank < RANKS; rank++) {
        describe(&tables[rank], rank);
        struct block block = {.kind = BLOCK_PROCESS,
                              .writer = rank,
                              .start_ns = SECOND,
                              .end_ns = SECOND + ns(time_s)};
        assert_true(!is_recorded ||
                    append_block(".", "node" HOST_SUFFIX, &block, &tables[rank], &error));
        tables_free(&tables[rank]);
    }
    return time_s;
}

static void run(struct plant what)
{
    double quiet_s = run_job((struct plant){0}, false);
    true_loss_s = run_job(what, true) - quiet_s;
    struct error error;
    assert_non_null(study = study_open(".", &error));
}

static const struct finding *only_finding(enum cause cause)
{
    assert_int_equal(study->findings.count, 1);
    assert_int_equal(study->changes.count, 0);
    const struct finding *finding = study->findings.items;
    assert_string_equal(cause_name(finding->cause), cause_name(cause));
    assert_int_equal(finding->ranks.count, 1);
    assert_int_equal(finding->ranks.items[0], 2);
    assert_int_equal(finding->victims, RANKS - 1);
    struct interval when = {plant.when.start, fmin(plant.when.end, study->wall_s)};
    assert_near(interval_likeness(finding->when, when), 1, 0.1);
    assert_near(finding->lost_s, true_loss_s, 0.1 * true_loss_s);
    return finding;
}

static void assert_only_a_change(void)
{
    assert_int_equal(study->findings.count, 0);
    assert_int_equal(study->changes.count, 1);
    assert_int_equal(study->changes.items[0].reason, CHANGE_GPU_WORK);
    assert_string_equal(study->changes.items[0].slowed.gpu_work, "gemm");
    assert_near(study->changes.items[0].excess_s, true_loss_s, 0.1 * true_loss_s);
}

static bool warns_of(const char *kind)
{
    FOR_EACH (warning, &study->warnings)
        if (strcmp(warning->kind, kind) == 0)
            return true;
    return false;
}

static int finish(void **state)
{
    study_close(study);
    return scratch_leave(state);
}

TEST(a_quiet_job_has_no_finding_and_its_waits_for_its_gpus_are_useful)
{
    run((struct plant){0});
    assert_int_equal(study->findings.count + study->changes.count + study->warnings.count, 0);
    assert_int_equal(study->gpus.devices.count, RANKS);
    assert_int_equal(study->gpus.devices.items[1].kernels, 2 * STEPS);
    assert_near(study->gpus.devices.items[1].busy_s, STEPS * (KERNEL_S + COPY_S), 0.05);
    assert_near(study->efficiency.parallel, 0.97, 0.02);
}

TEST(another_process_is_named_and_the_ranks_that_wait_in_nccl_are_not_blamed)
{
    run((struct plant){{4, 9}, 1, .tenant = 4411});
    const struct finding *finding = only_finding(CAUSE_GPU);
    assert_int_equal(finding->gpu.symptom, GPU_SHARED);
    assert_string_equal(finding->culprit.name, "miner");
    assert_string_equal(finding->gpu.work, "gemm");
    assert_int_equal(study->sites.items[finding->slowed.to].location.line, 7);
    assert_near(finding->slowed.speed, 0.5, 0.03);
}

TEST(kernels_that_only_start_late_beside_another_process_are_found)
{
    run((struct plant){{4, 9}, .delay_s = 0.03, .tenant = 4411});
    assert_int_equal(only_finding(CAUSE_GPU)->gpu.symptom, GPU_SHARED);
}

TEST(a_hot_gpu_is_told_from_one_short_of_power)
{
    run((struct plant){{4, 9}, 1, .clock_drop_mhz = 1000, .limits = 0x20});
    const struct finding *finding = only_finding(CAUSE_GPU);
    assert_int_equal(finding->gpu.symptom, GPU_THERMAL_LIMIT);
    assert_near(finding->gpu.clock_speed, 0.5, 1e-6);
    assert_false(finding->steady);
}

TEST(a_gpu_that_is_limited_throughout_is_found_by_its_peers)
{
    run((struct plant){{0, 99}, 1.0 / 3, .clock_drop_mhz = 500, .limits = 0x04});
    const struct finding *finding = only_finding(CAUSE_GPU);
    assert_int_equal(finding->gpu.symptom, GPU_POWER_LIMIT);
    assert_true(finding->steady);
}

TEST(slow_copies_over_a_narrow_link_are_found)
{
    run((struct plant){{4, 9}, .copy_excess = 3, .lost_lanes = 12});
    const struct finding *finding = only_finding(CAUSE_GPU);
    assert_int_equal(finding->gpu.symptom, GPU_SLOW_LINK);
    assert_string_equal(finding->gpu.work, "copy to device");
}

TEST(a_slower_kernel_without_evidence_is_a_change)
{
    run((struct plant){{4, 9}, 1});
    assert_only_a_change();
}

TEST(a_process_that_is_always_there_is_no_evidence_for_one_stretch)
{
    run((struct plant){{4, 9}, 1, .idle_tenant = true});
    assert_only_a_change();
    assert_true(warns_of("shared_gpu"));
}

TEST(a_rank_of_the_job_itself_is_no_stranger)
{
    run((struct plant){{4, 9}, 1, .tenant = 101});
    assert_only_a_change();
}

TEST(a_slightly_lower_clock_does_not_explain_thrice_the_time)
{
    run((struct plant){{4, 9}, 2, .clock_drop_mhz = 300, .limits = 0x04});
    assert_true(study->lost_s < 0.3 * true_loss_s);
    assert_int_equal(study->changes.count, 1);
}

TEST(a_symptom_that_slows_nothing_is_no_finding)
{
    run((struct plant){{4, 9}, .clock_drop_mhz = 600, .tenant = 4411});
    assert_int_equal(study->findings.count + study->changes.count, 0);
}

TEST(a_starved_gpu_is_charged_to_its_thread)
{
    run((struct plant){{4, 9}, .preempted_s = 0.03});
    only_finding(CAUSE_PREEMPTED);
}

TEST(a_thread_that_is_held_up_while_its_gpu_works_loses_nothing)
{
    run((struct plant){{4, 9}, .preempted_s = 0.03, .is_ahead = true});
    assert_int_equal(study->findings.count, 0);
}

#define gpu_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        gpu_test(a_quiet_job_has_no_finding_and_its_waits_for_its_gpus_are_useful),
        gpu_test(another_process_is_named_and_the_ranks_that_wait_in_nccl_are_not_blamed),
        gpu_test(kernels_that_only_start_late_beside_another_process_are_found),
        gpu_test(a_hot_gpu_is_told_from_one_short_of_power),
        gpu_test(a_gpu_that_is_limited_throughout_is_found_by_its_peers),
        gpu_test(slow_copies_over_a_narrow_link_are_found),
        gpu_test(a_slower_kernel_without_evidence_is_a_change),
        gpu_test(a_process_that_is_always_there_is_no_evidence_for_one_stretch),
        gpu_test(a_rank_of_the_job_itself_is_no_stranger),
        gpu_test(a_slightly_lower_clock_does_not_explain_thrice_the_time),
        gpu_test(a_symptom_that_slows_nothing_is_no_finding),
        gpu_test(a_starved_gpu_is_charged_to_its_thread),
        gpu_test(a_thread_that_is_held_up_while_its_gpu_works_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
