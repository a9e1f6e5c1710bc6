#include "base/parallel.h"
#include "base/shared.h"
#include "check.h"

#include <stdlib.h>

enum {
    WORKERS = 5,
    ITEMS = 2000
};

struct tally {
    int done[ITEMS];
    int busy[WORKERS];
    size_t latest[WORKERS];
    size_t merged;
    int faults;
};

static void count_item(void *context, size_t item, size_t worker)
{
    struct tally *tally = context;
    ADD_SHARED(tally->faults, ADD_SHARED(tally->busy[worker], 1) != 1);
    ADD_SHARED(tally->done[item], 1);
    tally->latest[worker] = item;
    ADD_SHARED(tally->busy[worker], -1);
}

static void merge_item(void *context, size_t item, size_t worker)
{
    struct tally *tally = context;
    ADD_SHARED(tally->faults, item != tally->merged++ || tally->latest[worker] != item);
}

TEST(test_each_item_is_done_once_by_a_worker_that_does_nothing_else)
{
    assert_int_equal(parallel_workers(), WORKERS);
    for (size_t count = 0; count <= ITEMS; count = 4 * count + 1) {
        struct tally tally = {0};
        parallel_for(count, count_item, &tally);
        for (size_t item = 0; item < ITEMS; item++)
            assert_int_equal(tally.done[item], item < count);
        assert_int_equal(tally.faults, 0);
    }
}

TEST(test_items_are_merged_in_order_by_the_worker_that_did_them)
{
    struct tally tally = {0};
    parallel_in_order(ITEMS, count_item, merge_item, &tally);
    assert_int_equal(tally.merged, ITEMS);
    assert_int_equal(tally.faults, 0);
}

static void start_more_work(void *context, size_t item, size_t worker)
{
    (void)item, (void)worker;
    struct tally inner = {0};
    parallel_for(ITEMS, count_item, &inner);
    ADD_SHARED(*(int *)context, inner.latest[0] == ITEMS - 1 && !inner.latest[1]);
}

TEST(test_work_within_work_stays_on_its_thread)
{
    int alone = 0;
    parallel_for(10, start_more_work, &alone);
    assert_int_equal(alone, 10);
}

int main(void)
{
    setenv(THREADS_VARIABLE, "5", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_item_is_done_once_by_a_worker_that_does_nothing_else),
        cmocka_unit_test(test_items_are_merged_in_order_by_the_worker_that_did_them),
        cmocka_unit_test(test_work_within_work_stays_on_its_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
