#include "check.h"
#include "exchange/requests.h"

TEST(test_open_requests_have_small_distinct_numbers_and_closed_ones_are_forgotten)
{
    enum {
        SLOTS = 300
    };
    struct requests requests = {0};
    struct request open[SLOTS] = {0};
    bool taken[SLOTS + 1] = {0};
    uint64_t seed = 1;
    for (uint64_t id = 1; id < 100000; id++) {
        struct request *slot = &open[random_below(&seed, SLOTS)];
        struct request closed = requests_close(&requests, slot->id);
        assert_int_equal(closed.number, slot->number);
        assert_int_equal(closed.is_receive, slot->is_receive);
        assert_int_equal(requests_close(&requests, slot->id).number, 0);
        taken[closed.number] = false;
        *slot = (struct request){id, requests_open(&requests, id, id % 2), id % 2};
        assert_in_range(slot->number, 1, SLOTS);
        assert_false(taken[slot->number]);
        taken[slot->number] = true;
    }
    assert_in_range(requests.known.count, SLOTS, 10 * SLOTS);
    requests_free(&requests);
}

TEST(test_past_the_formats_limit_a_request_gets_no_number)
{
    struct requests requests = {REQUEST_LIMIT - 2};
    assert_int_equal(requests_open(&requests, 7, true), REQUEST_LIMIT - 1);
    assert_int_equal(requests_open(&requests, 8, true), 0);
    requests_free(&requests);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            test_open_requests_have_small_distinct_numbers_and_closed_ones_are_forgotten),
        cmocka_unit_test(test_past_the_formats_limit_a_request_gets_no_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
