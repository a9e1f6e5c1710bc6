#include "machines.h"
#include "scratch.h"
#include "topology/layout.h"

/* `expected` is the ranks' CPUs joined by spaces, or else a part of the error. */
static void check(const char *cpuset, struct layout_request request, size_t ranks,
                  const char *expected)
{
    struct topology *topology = replay(SUB_NUMA, cpuset);
    struct error error;
    layout made = {0};
    if (layout_check_form(&request, &error) &&
        layout_make(topology, &request, ranks ? ranks : layout_ranks(topology, &request), &made,
                    &error)) {
        char all[256] = "", *end = all;
        FOR_EACH (rank, &made) {
            char *text = cpu_order_text(rank);
            end += sprintf(end, "%s%s", end > all ? " " : "", text);
            free(text);
        }
        assert_string_equal(all, expected);
        assert_true(ranks || made.count == layout_ranks(topology, &request));
    } else {
        assert_says(error, expected);
    }
    layout_free(&made);
    topology_free(topology);
}

#define REQUEST(...) ((struct layout_request){__VA_ARGS__})

TEST(test_ranks_take_cores_before_their_siblings)
{
    check(NULL, REQUEST(0), 3, "0 1 2");
    check(NULL, REQUEST(.threads = 5), 3, "0,1,2,3,4 5,6,7,8,9 10,11,12,13,14");
    check("2-3,14-15", REQUEST(0), 3, "2 3 14");
}

TEST(test_ranks_per_domain)
{
    check(NULL, REQUEST(.per_domain = "S:2"), 0, "0 1 6 7");
    check(NULL, REQUEST(.per_domain = "m:1:2"), 0, "0,1 3,4 6,7 9,10");
    check(NULL, REQUEST(.per_domain = "S:1", .threads = 3), 0, "0,1,2 6,7,8");
    check("3-8", REQUEST(.per_domain = "M:1"), 0, "3 6");
}

TEST(test_an_expression_for_each_rank_or_one_for_all)
{
    check(NULL, REQUEST(.pin = "S0:0-1_S1:0@S1:6"), 0, "0,1 6,18");
    check(NULL, REQUEST(.pin = "S0_S1", .threads = 2), 0, "0,12 6,18");
    check(NULL, REQUEST(.pin = "N:0-5"), 1, "0,1,2,3,4,5");
    check(NULL, REQUEST(.pin = "N:0-5"), 2, "0,1,2 3,4,5");
    check(NULL, REQUEST(.pin = "M:scatter", .threads = 1), 3, "0 3 6");
}

TEST(test_cpus_are_shared_only_on_request)
{
    check("0-1", REQUEST(0), 3, "3 ranks of 1 thread need 3 CPUs, but the host has 2");
    check(NULL, REQUEST(.per_domain = "M:2:4"), 0, "need 8 CPUs, but M0 has 6");
    check("0-1", REQUEST(.oversubscribe = true), 3, "0 1 0");
}

TEST(test_a_fault_is_named)
{
    check(NULL, REQUEST(.per_domain = "S"), 1, "expected KIND:RANKS");
    check(NULL, REQUEST(.per_domain = ""), 1, "expected KIND:RANKS");
    check(NULL, REQUEST(.per_domain = "S:0"), 1, "expected KIND:RANKS");
    check(NULL, REQUEST(.per_domain = "G:1"), 1, "no domain of kind G");
    check(NULL, REQUEST(.per_domain = "S:1"), 4, "places 2 ranks here, not 4");
    check(NULL, REQUEST(.pin = "0__1"), 1, "at character 3: a rank's CPUs are missing");
    check(NULL, REQUEST(.pin = "0_S2:0"), 0, "at `S2`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ranks_take_cores_before_their_siblings),
        cmocka_unit_test(test_ranks_per_domain),
        cmocka_unit_test(test_an_expression_for_each_rank_or_one_for_all),
        cmocka_unit_test(test_cpus_are_shared_only_on_request),
        cmocka_unit_test(test_a_fault_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
