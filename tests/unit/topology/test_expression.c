/* Unless a test says otherwise, its lists are what likwid-pin 5.2.2 prints on the same machine. */
#include "machines.h"
#include "scratch.h"
#include "topology/expression.h"

struct claim {
    const char *expression, *result;
};

static void check_lists(const char *machine, const char *cpuset, const struct claim *claims)
{
    struct topology *topology = replay(machine, cpuset);
    for (; claims->expression; claims++) {
        struct error error;
        cpu_order cpus = {0};
        if (!expression_evaluate(topology, claims->expression, &cpus, &error))
            fail_msg("%s", error.message);
        assert_cpus(&cpus, claims->result);
        free(cpus.items);
    }
    topology_free(topology);
}

static void check_faults(const char *machine, const char *cpuset, const struct claim *claims)
{
    struct topology *topology = replay(machine, cpuset);
    for (; claims->expression; claims++) {
        struct error error;
        cpu_order cpus = {0};
        if (expression_evaluate(topology, claims->expression, &cpus, &error))
            fail_msg("took \"%s\"", claims->expression);
        assert_says(error, claims->result);
        free(cpus.items);
    }
    topology_free(topology);
}

TEST(test_each_form_on_two_sockets)
{
    check_lists(TWO_SOCKETS, NULL,
                (struct claim[]){{"0,2,4-5", "0,2,4,5"},
                                 {"5-2", "5,4,3,2"},
                                 {"S0:0-4", "0,1,2,3,8"},
                                 {"L:S1:1,0,3-2", "5,4,7,6"},
                                 {"S0:0-1@S1:0-1", "0,1,4,5"},
                                 {"S0", "0,8,1,9,2,10,3,11"},
                                 {"D1", "4,12,5,13,6,14,7,15"},
                                 {"E:N:5", "0,8,1,9,2"},
                                 {"E:N:4:2:4", "0,8,2,10"},
                                 {"E:N:4:1:2:1", "8,9,10,11"},
                                 {"E:S0:10", "0,8,1,9,2,10,3,11,0,8"},
                                 {"S:scatter:4", "0,4,1,5"},
                                 {"S:scatter", "0,4,1,5,2,6,3,7,8,12,9,13,10,14,11,15"},
                                 {"S:balanced:6", "0,8,1,4,12,5"},
                                 {"S:cbalanced:6", "0,1,2,4,5,6"},
                                 {"S:cbalanced:11", "0,8,1,9,2,3,4,12,5,6,7"},
                                 {0}});
}

TEST(test_sub_numa_nodes_divide_a_socket_but_not_its_cache)
{
    check_lists(SUB_NUMA, NULL,
                (struct claim[]){{"M1", "3,15,4,16,5,17"},
                                 {"M1:0-3", "3,4,5,15"},
                                 {"C1:1-2", "7,8"},
                                 {"M:scatter:6", "0,3,6,9,1,4"},
                                 {"M:balanced:8", "0,12,3,15,6,18,9,21"},
                                 {"C:scatter:5", "0,6,1,7,2"},
                                 {0}});
}

TEST(test_domains_hold_only_the_cpus_of_the_cpuset)
{
    check_lists(TWO_SOCKETS, "1-3,5-7,9-11,13-15",
                (struct claim[]){{"S0", "1,9,2,10,3,11"},
                                 {"N:0-4", "1,2,3,5,6"},
                                 {"E:N:4:2:4", "1,9,3,11"},
                                 {"S:scatter:8", "1,5,2,6,3,7,9,13"},
                                 {0}});
}

/* Here LIKWID refuses, repeats CPUs, names forbidden ones, or gives another count than asked. */
TEST(test_where_likwid_has_no_sound_list)
{
    check_lists(TWO_SOCKETS, "0-4,8",
                (struct claim[]){{"S:scatter", "0,4,1,2,3,8"},
                                 {"S:balanced:4", "0,8,1,4"},
                                 {"M0", "0,8,1,2,3"},
                                 {"E:S0", "0,8,1,2,3"},
                                 {"L:0,4", "0,4"},
                                 {"3,8", "3,8"},
                                 {"s0:SCATTER:2@e:n:1", "0,1,0"},
                                 {0}});
    check_lists(SUB_NUMA, NULL, (struct claim[]){{"M:cbalanced:10", "0,1,2,3,4,5,6,7,9,10"}, {0}});
}

TEST(test_a_fault_is_pointed_at)
{
    check_faults(TWO_SOCKETS, NULL,
                 (struct claim[]){
                     {"", "expected CPUs"},
                     {"0,,1", "at character 3: a CPU's number is missing"},
                     {"0-", "at character 3: a CPU's number is missing"},
                     {"0,1x", "at `1x` (character 3): expected a CPU's number"},
                     {"0@", "at character 3: expected CPUs"},
                     {"0,16", "at `16` (character 3): there is no CPU 16; the machine has 0-15"},
                     {"0-99999999999", "cannot be so large"},
                     {"S0:0@S2:0", "at `S2` (character 6): there is no such domain; the "
                                   "machine's sockets are S0 to S1"},
                     {"S0:0-8", "at `0-8` (character 4): S0 has 8 CPUs"},
                     {"S0:", "a place's number is missing"},
                     {"E", "at character 2: expected a domain"},
                     {"N1", "the machine has only N"},
                     {"E:N:0", "at `0` (character 5): the number of threads must be at least 1"},
                     {"E:N:4:2", "a chunk needs a stride"},
                     {"E:N:4:1:1:16", "at `16` (character 11): the offset is beyond"},
                     {"E:N:4:1:1:0:0", "nothing can follow"},
                     {"E:N:9000", "at most 8192"},
                     {"S:scater", "at `scater` (character 3): expected a list of places"},
                     {"S:scatter:17", "only 16 CPUs"},
                     {"G:scatter", "no GPUs"},
                     {0}});
    check_faults(TWO_SOCKETS, "0-3",
                 (struct claim[]){{"2-5", "CPU 4 is not allowed; this job has 0-3"},
                                  {"S1:0", "no CPU of S1 is allowed"},
                                  {"N:4", "N has 4 allowed CPUs"},
                                  {0}});
}

TEST(test_any_text_gives_allowed_cpus_or_a_message)
{
    static const char *const PIECES[] = {
        "N", "S", "S0", "M1", "C", "E",  "L",       ":",        ":",         ":",    ",", "-",
        "@", "0", "1",  "2",  "5", "30", "scatter", "balanced", "cbalanced", "E:N:", "M:"};
    struct topology *topology = replay(SUB_NUMA, "0-4,6,13-20");
    size_t taken = 0;
    for (uint64_t trial = 0, seed = 1; trial < 50000; trial++) {
        char text[128] = "", *end = text;
        for (uint64_t left = 1 + random_below(&seed, 6); left--;)
            end = stpcpy(end, PIECES[random_below(&seed, COUNT_OF(PIECES))]);
        struct error error = {""};
        cpu_order cpus = {0};
        if (expression_evaluate(topology, text, &cpus, &error)) {
            taken++;
            assert_true(cpus.count && expression_check_form(text, &error));
            FOR_EACH (cpu, &cpus)
                assert_true(topology_cpu(topology, *cpu)->allowed);
        } else {
            assert_says(error, text);
            expression_check_form(text, &error);
        }
        free(cpus.items);
    }
    assert_true(taken > 1000);
    topology_free(topology);
}

TEST(test_a_spread_gives_as_many_different_cpus_as_asked)
{
    static const char *const POLICIES[] = {"scatter", "balanced", "cbalanced"};
    for (uint64_t trial = 0, seed = 2; trial < 60; trial++) {
        char cpuset[128] = "0", text[32], *end = cpuset + 1;
        for (unsigned cpu = 1; cpu < 24; cpu++)
            end += random_below(&seed, 3) ? sprintf(end, ",%u", cpu) : 0;
        struct topology *topology = replay(SUB_NUMA, cpuset);
        for (size_t count = 1; count <= topology->domains.items->cpus.count; count++) {
            snprintf(text, sizeof text, "%c:%s:%zu", "NSM"[count % 3], POLICIES[trial % 3], count);
            cpu_order cpus = {0};
            assert_true(expression_evaluate(topology, text, &cpus, &(struct error){0}));
            assert_int_equal(cpus.count, count);
            for (size_t i = 0; i < cpus.count; i++)
                assert_false(cpu_order_has(&(cpu_order){cpus.items, i}, cpus.items[i]));
            free(cpus.items);
        }
        topology_free(topology);
    }
}

TEST(test_the_form_is_checked_without_a_machine)
{
    struct error error;
    assert_true(expression_check_form("S7:0-99@500@E:M9:4:2:4@G:scatter:900", &error));
    assert_false(expression_check_form("S7:0-99@X1:0", &error));
    assert_says(error, "at `X1` (character 9)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_form_on_two_sockets),
        cmocka_unit_test(test_sub_numa_nodes_divide_a_socket_but_not_its_cache),
        cmocka_unit_test(test_domains_hold_only_the_cpus_of_the_cpuset),
        cmocka_unit_test(test_where_likwid_has_no_sound_list),
        cmocka_unit_test(test_a_fault_is_pointed_at),
        cmocka_unit_test(test_any_text_gives_allowed_cpus_or_a_message),
        cmocka_unit_test(test_a_spread_gives_as_many_different_cpus_as_asked),
        cmocka_unit_test(test_the_form_is_checked_without_a_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
