#include "check.h"

#include "call_paths.h"

#include <signal.h>

static struct route route;
static bool matched;

static void unwind(uintptr_t frame)
{
    route_unwind(&route, frame);
}

static void match(uintptr_t frame)
{
    matched = route_matches(&route, frame);
}

TEST(test_a_route_holds_the_return_addresses_that_the_compiler_knows)
{
    follow_path(1234, unwind);
    assert_int_equal(route.depth, ROUTE_DEPTH);
    assert_memory_equal(route.addresses, returns, sizeof returns);
    assert_int_equal(route.reach, route.offsets[ROUTE_DEPTH - 1]);
}

TEST(test_a_route_matches_its_own_path_and_none_that_differs_at_one_level)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 1000; trial++) {
        unsigned path = (unsigned)random_below(&seed, PATHS);
        follow_path(path, unwind);
        follow_path(path, match);
        assert_true(matched);
        follow_path(path ^ 1U << random_below(&seed, (uint64_t)2 * PATH_LEVELS), match);
        assert_false(matched);
    }
}

static void unwind_in_handler(int number)
{
    level_0(unwind, (unsigned)number);
    KEEP_FRAME(9);
}

TEST(test_a_route_ends_at_a_signal)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = unwind_in_handler}, NULL);
    raise(SIGUSR1);
    assert_in_range(route.depth, 1, 2); /* the handler, and the kernel's way back */
    assert_int_equal(route.addresses[0], returns[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_route_holds_the_return_addresses_that_the_compiler_knows),
        cmocka_unit_test(test_a_route_matches_its_own_path_and_none_that_differs_at_one_level),
        cmocka_unit_test(test_a_route_ends_at_a_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
