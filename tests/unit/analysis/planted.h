/* Plants a disturbance in a simulated job, and holds the study against the true loss. */
#pragma once

#include "scratch.h"
#include "simulation.h"

#include <math.h>

/* What `planted` does: `during` on the ranks of `hit`, within `when`, over a background. */
static struct plant {
    uint64_t hit;
    struct interval when;
    struct conditions during;
    double period_s, burst_s;
    double extra_work[8]; /* by rank, throughout */
} plant;

static inline struct conditions background(size_t rank, __attribute__((unused)) double time_s)
{
    return (struct conditions){.extra_work = plant.extra_work[rank]};
}

static inline struct conditions planted(size_t rank, double time_s)
{
    bool on =
        time_s >= plant.when.start && time_s < plant.when.end &&
        (plant.period_s <= 0 || fmod(time_s - plant.when.start, plant.period_s) < plant.burst_s);
    struct conditions conditions =
        on && (plant.hit >> rank & 1) ? plant.during : (struct conditions){0};
    conditions.extra_work += plant.extra_work[rank];
    return conditions;
}

static const struct simulation JOB = {.ranks = 4, .steps = 1200, .work_s = 4e-3, .latency_s = 1e-4};

static struct study *study;
static double true_loss_s;

static inline void run(struct simulation job, struct plant what)
{
    plant = what;
    job.conditions = background;
    double quiet_s = simulation_run(&job, NULL);
    job.conditions = planted;
    true_loss_s = simulation_run(&job, ".") - quiet_s;
    struct error error;
    study = study_open(".", &error);
    if (!study)
        fail_msg("%s", error.message);
}

static inline int finish(void **state)
{
    study_close(study);
    study = NULL;
    return scratch_leave(state);
}

static inline const struct finding *only_finding(enum cause cause)
{
    assert_int_equal(study->findings.count, 1);
    const struct finding *finding = study->findings.items;
    assert_string_equal(cause_name(finding->cause), cause_name(cause));
    uint64_t ranks = 0;
    FOR_EACH (rank, &finding->ranks)
        ranks |= UINT64_C(1) << *rank;
    assert_int_equal(ranks, plant.hit);
    struct interval when = {plant.when.start, fmin(plant.when.end, study->wall_s)};
    assert_near(interval_likeness(finding->when, when), 1, 0.2);
    assert_near(finding->lost_s, true_loss_s, 0.15 * true_loss_s);
    return finding;
}

static inline void study_job(struct simulation job, struct conditions (*conditions)(size_t, double))
{
    job.conditions = conditions;
    simulation_run(&job, ".");
    struct error error;
    assert_non_null(study = study_open(".", &error));
}

#define study_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, finish)
