/*
 * A round is as many passes over the arrays as take a millisecond, started on all threads at once
 * and timed until the last ends. Rounds are far shorter than a time slice, so most escape whatever
 * else runs, and the best is the limit that the hardware sets.
 */
#include "bench/measure.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "bench/chain.h"
#include "bench/crew.h"
#include "bench/pattern.h"
#include "bench/workspace.h"
#include "machine/clock.h"

#include <math.h>
#include <stdlib.h>

/* Starting the threads and reading the clock are a thousandth of this. */
static const nanoseconds SHORTEST_ROUND = MILLISECOND;
/* Long enough for the caches and the core's clock to adapt to another variant. */
static const nanoseconds AUDITION = 12 * MILLISECOND;
/* A round this long averages out its noise, and need not be repeated to judge a variant. */
static const nanoseconds LONG_ROUND = 50 * MILLISECOND;
/* Rounds, or variants, this close are equally fast. */
static const double SAME_RATE = 0.03;

enum {
    AGREEING_ROUNDS = 3
};

struct worker {
    unsigned cpu;
    struct workspace workspace;
    double x;
    bool right;
    struct error error;
};

struct run {
    struct crew *crew;
    ARRAY(struct worker) workers;
    struct variant variant;
    uint64_t done;   /* passes since the arrays had their first values */
    uint64_t passes; /* of a round */
};

static void fill(void *context, size_t member)
{
    struct run *run = context;
    pattern_fill(run->variant, &run->workers.items[member].workspace.arrays);
}

static void restore(void *context, size_t member)
{
    struct run *run = context;
    pattern_restore(run->variant, &run->workers.items[member].workspace.arrays);
}

static void work(void *context, size_t member)
{
    struct run *run = context;
    struct worker *worker = &run->workers.items[member];
    worker->x =
        variant_loop(run->variant)(&worker->workspace.arrays, run->done, run->done + run->passes);
}

static void check(void *context, size_t member)
{
    struct run *run = context;
    struct worker *worker = &run->workers.items[member];
    worker->right = pattern_check(run->variant, &worker->workspace.arrays, run->done, worker->x,
                                  &worker->error);
}

static nanoseconds run_passes(struct run *run, uint64_t passes)
{
    run->passes = passes;
    nanoseconds time = crew_run(run->crew, work, run);
    run->done += passes;
    return greater(time, 1);
}

/* Rounds that are too short only tell how long the next must be. Gives the time of one pass. */
static double run_round(struct run *run)
{
    nanoseconds time = run_passes(run, run->passes);
    while (time < SHORTEST_ROUND)
        time = run_passes(run, scaled(run->passes, SHORTEST_ROUND * 5 / 4, time) + 1);
    return (double)time / (double)run->passes;
}

static double audition(struct run *run, struct variant variant)
{
    run->variant = variant;
    run->passes = 1;
    nanoseconds start = clock_now();
    double best = run_round(run);
    if (best < (double)LONG_ROUND)
        do
            best = fmin(best, run_round(run));
        while (clock_now() - start < AUDITION);
    return best;
}

struct contest {
    struct variant leader;
    double pass_ns; /* 0 until it has had a challenger */
};

static void challenge(struct run *run, struct contest *contest, struct variant challenger)
{
    if (!variant_loop(challenger))
        return;
    if (contest->pass_ns == 0)
        contest->pass_ns = audition(run, contest->leader);
    double pass_ns = audition(run, challenger);
    if (pass_ns < contest->pass_ns * (1 - SAME_RATE))
        *contest = (struct contest){challenger, pass_ns};
}

/* The kind of store matters far more than the width, so it is settled first. */
static void choose_variant(struct run *run, const struct trial *trial)
{
    struct contest contest = {trial->variant};
    struct variant challenger = trial->variant;
    challenger.nontemporal = true;
    if (trial->try_nontemporal)
        challenge(run, &contest, challenger);
    for (challenger = contest.leader; trial->try_sets && challenger.set > SET_SSE2;) {
        challenger.set--;
        challenge(run, &contest, challenger);
    }
    run->variant = contest.leader;
    run->passes = 1;
    if (contest.pass_ns > 0) {
        crew_run(run->crew, restore, run);
        run->done = 0;
    }
}

/* `fastest` has the times of the few best rounds, in order. */
static void rank_round(double *fastest, double pass_ns)
{
    for (size_t i = 0; i < AGREEING_ROUNDS; i++) {
        double slower = fmax(fastest[i], pass_ns);
        fastest[i] = fmin(fastest[i], pass_ns);
        pass_ns = slower;
    }
}

static void time_rounds(struct run *run, const struct trial *trial, struct rate *rate,
                        sample_list *rounds)
{
    double fastest[AGREEING_ROUNDS] = {INFINITY, INFINITY, INFINITY};
    do {
        double pass_ns = trial->passes
                             ? (double)run_passes(run, trial->passes) / (double)trial->passes
                             : run_round(run);
        samples_add(rounds, pass_ns, 1);
        rank_round(fastest, pass_ns);
        rate->rounds++;
        rate->passes += run->passes;
        rate->time_s += pass_ns * (double)run->passes / SECOND;
        rate->settled = fastest[AGREEING_ROUNDS - 1] <= fastest[0] * (1 + SAME_RATE);
    } while (!trial->passes && (rate->rounds < AGREEING_ROUNDS ||
                                rate->time_s < trial->least_s * (rate->settled ? 1 : 2)));
}

static void work_out_rates(const struct run *run, sample_list *rounds, struct rate *rate)
{
    const struct kernel_facts *facts = &KERNELS[run->variant.kernel];
    double best_s = samples_quantile(rounds, 0) / SECOND;
    uint64_t array_bytes = 0;
    FOR_EACH (worker, &run->workers)
        array_bytes += worker->workspace.arrays.bytes;
    rate->size_bytes = array_bytes * (uint64_t)facts->arrays;
    rate->latency_s = NAN;
    if (run->variant.kernel == KERNEL_LATENCY) {
        rate->latency_s = best_s / CHAIN_PASS_LOADS;
        array_bytes = run->workers.count * CHAIN_PASS_LOADS * sizeof(void *);
    }
    double elements = (double)array_bytes / (double)precision_bytes(run->variant.precision);
    double bytes = (double)array_bytes * (facts->loads + facts->stores);
    rate->bytes_per_s = bytes / best_s;
    rate->flops_per_s = elements * facts->flops / best_s;
    rate->median_bytes_per_s = bytes / samples_quantile(rounds, 0.5) * SECOND;
}

static bool verify(struct run *run, struct error *error)
{
    if (kernel_works_in_place(run->variant.kernel) && run->done % 2 == 0)
        run_passes(run, 1);
    crew_run(run->crew, check, run);
    FOR_EACH (worker, &run->workers)
        if (!worker->right)
            return error_set(error, "%s (%s) computed a wrong result on CPU %u: %s",
                             KERNELS[run->variant.kernel].name, SETS[run->variant.set].title,
                             worker->cpu, worker->error.message);
    return true;
}

static void locate(const struct run *run, const work_group_list *groups, struct residence *found)
{
    const struct worker *worker = run->workers.items;
    for (size_t group = 0; group < groups->count; group++)
        for (size_t i = 0; i < groups->items[group].cpus.count; i++, worker++)
            for (int array = 0; array < KERNELS[run->variant.kernel].arrays; array++)
                workspace_locate(&worker->workspace, array, &found[group].arrays[array]);
}

static bool open_workspaces(struct run *run, const struct trial *trial,
                            const work_group_list *groups, struct error *error)
{
    FOR_EACH (group, groups) {
        FOR_EACH (cpu, &group->cpus) {
            struct worker *worker = ARRAY_ADD(&run->workers);
            worker->cpu = *cpu;
            if (!workspace_open(&worker->workspace, group, trial->variant.kernel,
                                trial->small_pages, error))
                return false;
        }
    }
    return true;
}

bool measure(const struct trial *trial, const work_group_list *groups, struct rate *rate,
             struct residence *found, struct error *error)
{
    struct run run = {.variant = trial->variant};
    cpu_order cpus = work_group_cpus(groups);
    bool right = false;
    if (open_workspaces(&run, trial, groups, error) && (run.crew = crew_start(&cpus, error))) {
        crew_run(run.crew, fill, &run);
        if (!trial->passes)
            choose_variant(&run, trial);
        *rate = (struct rate){run.variant};
        sample_list rounds = {0};
        time_rounds(&run, trial, rate, &rounds);
        work_out_rates(&run, &rounds, rate);
        free(rounds.items);
        right = verify(&run, error);
        if (found)
            locate(&run, groups, found);
        crew_stop(run.crew);
    }
    FOR_EACH (worker, &run.workers)
        workspace_close(&worker->workspace);
    free(run.workers.items);
    free(cpus.items);
    return right;
}
