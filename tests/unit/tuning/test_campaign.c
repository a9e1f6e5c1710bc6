#include "check.h"

#include "tuning/campaign.h"

#include <math.h>

/* A region's time at full speed is split by what bounds it. */
struct code {
    double compute_s, memory_s, contention_s;
};

struct machine {
    struct campaign campaign;
    struct code codes[MOST_REGIONS];
    double noise, switch_s;
    uint64_t seed;
    size_t runs;
};

/* Power grows with the cube of each frequency, and a cap stretches the time. */
static struct measure truth(const struct machine *machine, size_t region, point where)
{
    struct knob_setting setting = space_setting(&machine->campaign.space, where);
    double share[KNOBS];
    for (enum knob knob = 0; knob < KNOBS; knob++)
        share[knob] = setting.of[knob] ? (double)setting.of[knob] /
                                             (double)machine->campaign.space.of[knob].usual
                                       : 1;
    const struct code *code = &machine->codes[region];
    double cores = share[KNOB_THREADS] * share[KNOB_CORE];
    double time_s = code->compute_s / cores + code->memory_s / fmin(share[KNOB_UNCORE], 3 * cores) +
                    code->contention_s * share[KNOB_THREADS] * share[KNOB_THREADS];
    double power_w = 40 + 110 * cores * pow(share[KNOB_CORE], 2) + 50 * pow(share[KNOB_UNCORE], 3);
    return (struct measure){time_s, time_s * power_w, machine->switch_s};
}

/* Even noise, and now and then a measurement that takes three times as long. */
static struct measure disturbed(struct machine *machine, struct measure measure)
{
    double stretch = 1 + machine->noise * random_between(&machine->seed, -1, 1);
    stretch *= machine->noise > 0 && !random_below(&machine->seed, 50) ? 3 : 1;
    measure.time_s *= stretch;
    measure.energy_j *= stretch * (1 + machine->noise * random_between(&machine->seed, -1, 1));
    return measure;
}

static void build(struct machine *machine, enum objective objective, size_t regions,
                  uint64_t passes)
{
    static struct dials dials = {2,
                                 {{.knob = KNOB_CORE, .least = 1200000, 2500000},
                                  {.knob = KNOB_UNCORE, .least = 1200000, 3000000}}};
    struct campaign *campaign = &machine->campaign;
    *campaign = (struct campaign){{{{1}, {1}, {1}, {1}}}, {objective, 0.1}, 80, 3};
    axis_fit_threads(&campaign->space.of[KNOB_THREADS], 24);
    axis_fit_host(&campaign->space.of[KNOB_CORE], KNOB_CORE, &dials);
    axis_fit_host(&campaign->space.of[KNOB_UNCORE], KNOB_UNCORE, &dials);
    for (size_t i = 0; i < regions; i++) {
        *ARRAY_ADD(&campaign->regions) = (struct tunable){.passes = passes, 1};
        machine->codes[i] = (struct code){pow(random_between(&machine->seed, 0.1, 1), 3),
                                          pow(random_between(&machine->seed, 0.1, 1), 3),
                                          pow(random_between(&machine->seed, 0, 1), 4)};
    }
}

static struct measure whole_run(const struct machine *machine, const struct variant *variant)
{
    struct measure sum = {0};
    for (size_t i = 0; i < machine->campaign.regions.count; i++) {
        struct measure pass = truth(machine, i, variant->of_region[i]);
        sum.time_s += pass.time_s;
        sum.energy_j += pass.energy_j;
    }
    return sum;
}

static struct outcome run(struct machine *machine)
{
    struct campaign *campaign = &machine->campaign;
    for (struct plan plan; (plan = campaign_plan(campaign)).kind != PLAN_NOTHING; machine->runs++) {
        if (plan.kind == PLAN_CONFIRMATION) {
            struct outcome outcome = campaign_outcome(campaign);
            *ARRAY_ADD(&campaign->confirmations[plan.variant]) =
                disturbed(machine, whole_run(machine, &outcome.variants[plan.variant]));
            continue;
        }
        campaign_count_run(campaign);
        for (size_t i = 0; i < campaign->regions.count; i++) {
            for (size_t pass = 0; pass < campaign->regions.items[i].passes; pass++) {
                point where = plan.turns[i][pass % plan.counts[i]];
                tunable_add(&campaign->regions.items[i], where,
                            disturbed(machine, truth(machine, i, where)));
            }
        }
    }
    return campaign_outcome(campaign);
}

static double score(const struct machine *machine, size_t region, point where)
{
    struct measure pass = truth(machine, region, where);
    enum objective objective = machine->campaign.goal.objective;
    return (objective != OBJECTIVE_ENERGY ? pass.time_s : 1) *
           (objective != OBJECTIVE_TIME ? pass.energy_j : 1);
}

static double slowdown(const struct machine *machine, size_t region, point where)
{
    return truth(machine, region, where).time_s / truth(machine, region, DEFAULT_POINT).time_s - 1;
}

static double optimum(const struct machine *machine, size_t region)
{
    const struct campaign *campaign = &machine->campaign;
    double best = INFINITY;
    for (size_t i = 0; i < space_size(&campaign->space); i++) {
        point where = space_point(&campaign->space, i);
        if (slowdown(machine, region, where) <= campaign->goal.most_slowdown)
            best = fmin(best, score(machine, region, where));
    }
    return best;
}

enum {
    MACHINES = 9
};

TEST(test_the_search_comes_within_2_percent_in_a_tenth_of_a_sweep)
{
    for (uint64_t seed = 1; seed <= MACHINES; seed++) {
        struct machine machine = {.noise = 0.03, .seed = seed};
        build(&machine, (enum objective)(seed % OBJECTIVES), 2, 40);
        struct outcome outcome = run(&machine);
        assert_in_range(machine.runs, 1, space_size(&machine.campaign.space) / 10);
        for (size_t i = 0; i < 2; i++) {
            assert_near(fmax(1, score(&machine, i, outcome.best[i]) / optimum(&machine, i)), 1,
                        0.02);
            assert_true(slowdown(&machine, i, outcome.best[i]) < 0.1 + 0.02);
        }
        campaign_free(&machine.campaign);
    }
}

TEST(test_a_sweep_measures_every_setting_and_finds_the_optimum)
{
    struct machine machine = {.seed = 3};
    build(&machine, OBJECTIVE_PRODUCT, 1, 200);
    machine.campaign.space.of[KNOB_UNCORE].count = 2;
    machine.campaign.goal.sweeps = true;
    struct outcome outcome = run(&machine);
    assert_int_equal(machine.campaign.regions.items->tried.count,
                     space_size(&machine.campaign.space));
    assert_near(score(&machine, 0, outcome.best[0]) / optimum(&machine, 0), 1, NOTABLE_SAVING);
    campaign_free(&machine.campaign);
}

TEST(test_a_switch_that_costs_more_than_it_saves_is_left_out)
{
    for (int is_dear = 0; is_dear < 2; is_dear++) {
        struct machine machine = {.switch_s = is_dear ? 0.1 : 1e-4};
        build(&machine, OBJECTIVE_TIME, 2, 40);
        machine.codes[0] = (struct code){1};
        machine.codes[1] = (struct code){.compute_s = 0.001, .contention_s = 0.05};
        struct outcome outcome = run(&machine);
        assert_int_not_equal(outcome.best[1], DEFAULT_POINT);
        assert_int_equal(outcome.variants[outcome.chosen].of_region[1],
                         is_dear ? DEFAULT_POINT : outcome.best[1]);
        campaign_free(&machine.campaign);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_search_comes_within_2_percent_in_a_tenth_of_a_sweep),
        cmocka_unit_test(test_a_sweep_measures_every_setting_and_finds_the_optimum),
        cmocka_unit_test(test_a_switch_that_costs_more_than_it_saves_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
