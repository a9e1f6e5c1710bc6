/* Two ranks, each with two threads, whose figures for one function are planted. */
#include "scratch.h"

#include "analysis/study.h"
#include "format/append.h"
#include "format/decode.h"

#include <math.h>
#include <string.h>

static struct study *study;

static struct zone_event_row event(uint64_t id, const char *name, double scale, const char *refusal)
{
    struct zone_event_row row = {id, name, "", 0, refusal};
    memcpy(&row.scale, &scale, sizeof scale);
    return row;
}

/* Processes number their zones and events as they meet them, so these differ between ranks. */
static void write_rank(uint64_t rank)
{
    uint64_t solve = 2 + rank, phase = 3 - rank, shared = 1 + rank, refused = 2 - rank;
    struct tables tables = {0};
    *ARRAY_ADD(&tables.process) =
        (struct process_row){1 + rank, 1, "node", "job", SECOND, rank + 1};
    *ARRAY_ADD(&tables.rank) = (struct rank_row){rank, 2, .ready_ns = SECOND};
    *ARRAY_ADD(&tables.clock) = (struct clock_row){SECOND, SECOND};
    *ARRAY_ADD(&tables.zone) = (struct zone_row){solve, ZONE_FUNCTION, "solve", "/app"};
    *ARRAY_ADD(&tables.zone) = (struct zone_row){phase, ZONE_REGION, "phase 1"};
    *ARRAY_ADD(&tables.zone) = (struct zone_row){phase, ZONE_WITHDRAWN, "phase 1"};
    *ARRAY_ADD(&tables.zone_event) = event(shared, "cycles", 2, "");
    *ARRAY_ADD(&tables.zone_event) = event(refused, "misses", 1, "no such counter");
    for (uint64_t so_far = 1; so_far <= 3; so_far++)
        for (uint64_t lane = 2; lane--;) {
            nanoseconds time = so_far * MILLISECOND;
            *ARRAY_ADD(&tables.zone_total) =
                (struct zone_total_row){solve, lane, 10 * so_far, 2 * time, time};
            *ARRAY_ADD(&tables.zone_total) = (struct zone_total_row){phase, lane, 1, time, time};
            *ARRAY_ADD(&tables.zone_count) = (struct zone_count_row){
                solve, lane, shared, 10 * so_far, 100 * so_far, rank ? time / 4 : time, time};
            *ARRAY_ADD(&tables.zone_count) = (struct zone_count_row){solve, lane, refused, 1};
        }
    *ARRAY_ADD(&tables.zone_total) = (struct zone_total_row){.zone = 99, .count = 1};
    *ARRAY_ADD(&tables.zone_count) = (struct zone_count_row){solve, .lane = 7, .event = shared};
    struct block block = {
        .kind = BLOCK_PROCESS, .writer = rank, .start_ns = SECOND, .end_ns = 2 * SECOND};
    struct error error;
    assert_true(append_block(".", "node" HOST_SUFFIX, &block, &tables, &error));
    tables_free(&tables);
}

static const struct zone *only_function(void)
{
    write_rank(1);
    write_rank(0);
    struct error error;
    assert_non_null(study = study_open(".", &error));
    assert_int_equal(study->zones.functions.count, 1);
    return study->zones.functions.items;
}

static int finish(void **state)
{
    study_close(study);
    return scratch_leave(state);
}

TEST(each_threads_last_row_counts_and_a_withdrawn_zone_does_not)
{
    const struct zone *zone = only_function();
    assert_int_equal(study->zones.regions.count, 0);
    assert_int_equal(zone->sum.count, 4 * 30);
    assert_near(zone->sum.time_s, 4 * 6e-3, 1e-12);
    assert_near(zone->sum.self_s, 4 * 3e-3, 1e-12);
    assert_int_equal(zone->threads.count, 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(2 * zone->threads.items[i].rank + zone->threads.items[i].lane, i);
}

TEST(a_count_is_scaled_by_its_own_threads_share_and_marked)
{
    const struct zone *zone = only_function();
    const struct zone_event *whole = zone_event_named(&zone->threads.items[0].figures, "cycles");
    const struct zone_event *sum = zone_event_named(&zone->sum, "cycles");
    assert_near(whole->value, 600, 0);
    assert_false(whole->is_scaled);
    assert_near(sum->value, 2 * 600 + 2 * 4 * 600, 1e-6);
    assert_true(sum->is_scaled);
}

TEST(an_event_that_was_refused_is_unknown_and_not_zero)
{
    const struct zone_event *misses = zone_event_named(&only_function()->sum, "misses");
    assert_true(isnan(misses->value));
    assert_string_equal(misses->refusal, "no such counter");
}

#define zone_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        zone_test(each_threads_last_row_counts_and_a_withdrawn_zone_does_not),
        zone_test(a_count_is_scaled_by_its_own_threads_share_and_marked),
        zone_test(an_event_that_was_refused_is_unknown_and_not_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
