#include "machines.h"
#include "topology/expression.h"

#include <stdlib.h>
#include <string.h>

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
        char *text = cpu_order_text(&cpus);
        if (strcmp(text, claims->result) != 0)
            fail_msg("%s is %s, not %s", claims->expression, text, claims->result);
        free(text);
        free(cpus.items);
    }
    topology_free(topology);
}

TEST(test_two_sockets_give_likwids_lists)
{
    check_lists(TWO_SOCKETS, NULL,
                (struct claim[]){{"0,2,4-5", "0,2,4,5"},
                                 {"S0:0-4", "0,1,2,3,8"},
                                 {"S0", "0,8,1,9,2,10,3,11"},
                                 {"E:N:4:2:4", "0,8,2,10"},
                                 {"S:scatter:4", "0,4,1,5"},
                                 {0}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_two_sockets_give_likwids_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
