/* Pairs of simulated jobs that differ in one known way. */
#include "analysis/counterpart.h"
#include "analysis/difference.h"
#include "scratch.h"
#include "simulation.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

static const struct simulation JOB = {
    .ranks = 4, .steps = 600, .work_s = 4e-3, .io_s = 1e-3, .latency_s = 2e-4};

static struct conditions always, at_times;

/* Rank 2 meets `always`, and rank 1 for a second `at_times`. A slow network is slow for all. */
static struct conditions planted(size_t rank, double time_s)
{
    struct conditions now =
        rank == 2 ? always : (struct conditions){.extra_latency = always.extra_latency};
    now.queued = rank == 1 && time_s >= 1 && time_s < 2 ? at_times.queued : 0;
    return now;
}

static struct study *study_of(struct simulation job, const char *directory)
{
    assert_int_equal(mkdir(directory, 0777), 0);
    simulation_run(&job, directory);
    struct error error;
    struct study *study = study_open(directory, &error);
    assert_non_null(study);
    return study;
}

static void assert_split(const double *expected_s)
{
    struct simulation changed = JOB;
    changed.conditions = planted;
    struct study *before = study_of(JOB, "before"), *after = study_of(changed, "after");
    struct difference difference = difference_between(before, after);
    double sum_s = 0;
    FOR_EACH (part, &difference.parts)
        sum_s += part->delta_s;
    assert_near(sum_s, after->wall_s - before->wall_s, 1e-9);
    for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
        assert_near(difference.kinds_s[kind], expected_s[kind], 0.07);
    assert_int_equal(difference.alterations.count, 0);
    difference_free(&difference);
    study_close(before);
    study_close(after);
    always = at_times = (struct conditions){0};
}

TEST(test_noise_is_a_disturbance_and_not_slower_work_or_longer_waits)
{
    at_times.queued = 0.5;
    assert_split((double[PART_KINDS]){[PART_DISTURBANCE] = 0.5});
}

TEST(test_more_work_on_one_rank_is_computing)
{
    always.extra_work = 0.5;
    assert_split((double[PART_KINDS]){[PART_COMPUTE] = 600 * 2e-3});
}

TEST(test_slower_writes_on_one_rank_are_io)
{
    always.extra_io = 2;
    assert_split((double[PART_KINDS]){[PART_IO] = 600 * 2e-3});
}

TEST(test_slower_messages_are_mpi)
{
    always.extra_latency = 5;
    assert_split((double[PART_KINDS]){[PART_MPI] = 600 * 1e-3});
}

TEST(test_two_reasons_at_once_are_told_apart)
{
    always = (struct conditions){.extra_work = 0.25, .extra_io = 1};
    assert_split((double[PART_KINDS]){[PART_COMPUTE] = 0.6, [PART_IO] = 0.6});
}

static void add_site(struct study *study, uint64_t line)
{
    *ARRAY_ADD(&study->sites) =
        (struct site){"MPI_Send", CALL_SEND, .location = {"solve", "a.c", line}};
}

TEST(test_sites_find_their_counterparts_after_an_edit_moves_them_and_adds_one)
{
    for (uint64_t trial = 0, seed = 1; trial < 300; trial++) {
        struct study before = {0}, after = {0};
        size_t count = 3 + random_below(&seed, 8), added = random_below(&seed, count + 2);
        uint64_t line = 100, shift = random_below(&seed, 500);
        for (size_t i = 0; i <= count; i++) {
            line += 1 + random_below(&seed, 50) + i * 50;
            if (i != added)
                add_site(&before, line);
            add_site(&after, line + shift);
        }
        uint64_t *keys[2];
        counterparts_find((const struct study *[]){&before, &after}, keys);
        for (size_t i = 0; i < before.sites.count; i++)
            assert_int_equal(keys[0][i], keys[1][i + (i >= added)]);
        void *owned[] = {keys[0], keys[1], before.sites.items, after.sites.items};
        for (size_t i = 0; i < COUNT_OF(owned); i++)
            free(owned[i]);
    }
}

#define in_scratch(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(test_noise_is_a_disturbance_and_not_slower_work_or_longer_waits),
        in_scratch(test_more_work_on_one_rank_is_computing),
        in_scratch(test_slower_writes_on_one_rank_are_io),
        in_scratch(test_slower_messages_are_mpi),
        in_scratch(test_two_reasons_at_once_are_told_apart),
        cmocka_unit_test(test_sites_find_their_counterparts_after_an_edit_moves_them_and_adds_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
