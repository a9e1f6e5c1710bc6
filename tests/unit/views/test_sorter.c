#include "scratch.h"
#include "views/sorter.h"

struct record {
    uint64_t key, arrival, check;
};

static void fill(struct sorter *sorter, uint64_t seed, uint64_t count, uint64_t mask)
{
    for (uint64_t i = 0; i < count; i++) {
        uint64_t key = random_next(&seed) & mask;
        *(struct record *)sorter_add(sorter) = (struct record){key, i, key ^ i};
    }
}

TEST(test_all_records_come_back_in_order_of_key_and_then_of_arrival)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        uint64_t count = random_below(&seed, trial % 2 ? 2000 : 4), given = 0;
        uint64_t mask = UINT64_MAX >> random_below(&seed, 64) << random_below(&seed, 64);
        size_t memory = trial % 2 ? 2000 + random_below(&seed, 150000) : 0;
        struct sorter *sorter = sorter_open(sizeof(struct record), memory, "output");
        fill(sorter, seed, count, mask);
        struct record last = {0};
        for (const struct record *record; (record = sorter_next(sorter)); last = *record, given++) {
            assert_int_equal(record->check, record->key ^ record->arrival);
            assert_true(!given || last.key < record->key ||
                        (last.key == record->key && last.arrival < record->arrival));
        }
        assert_int_equal(given, count);
        assert_null(sorter_next(sorter));
        assert_true(sorter_close(sorter, &(struct error){0}));
    }
}

TEST(test_records_that_cannot_be_put_aside_are_a_failure_and_not_a_gap)
{
    struct error error;
    struct sorter *sorter = sorter_open(sizeof(struct record), 1000, "absent/output");
    fill(sorter, 1, 100, UINT64_MAX);
    assert_null(sorter_next(sorter));
    assert_false(sorter_close(sorter, &error));
    assert_says(error, "beside absent/output: No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_all_records_come_back_in_order_of_key_and_then_of_arrival),
        scratch_test(test_records_that_cannot_be_put_aside_are_a_failure_and_not_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
