#include "machines.h"
#include "scratch.h"
#include "topology/process_map.h"

static bool read_map(const char *text, uint64_t rank, cpu_order *cpus, struct error *error)
{
    write_file("map", text);
    struct topology *topology = replay(TWO_SOCKETS, NULL);
    bool good = process_map_read(topology, "map", rank, cpus, error);
    topology_free(topology);
    return good;
}

static void check_map(const char *text, uint64_t rank, const char *expected)
{
    struct error error;
    cpu_order cpus = {0};
    if (!read_map(text, rank, &cpus, &error))
        fail_msg("%s", error.message);
    assert_cpus(&cpus, expected);
    free(cpus.items);
}

static void check_fault(const char *text, const char *words)
{
    struct error error;
    cpu_order cpus = {0};
    assert_false(read_map(text, 0, &cpus, &error));
    assert_says(error, words);
    free(cpus.items);
}

TEST(test_cores_are_a_list_a_mask_or_a_range)
{
    check_map(":4:0,1,8,9", 0, "0,1,8,9");
    check_map(":3:4-7", 0, "4,5,6");
    check_map(":4:0x303", 0, "0,1,8,9");
    check_map(":3:0x6", 0, "1,2,1");
    check_map(":6:0;7;2", 0, "0,2,4,6,1,3");
    check_map(":3:;;3", 0, "0,3,6");
    check_map(":2\n:2:", 0, "0,1,2,3");
}

TEST(test_a_rank_takes_its_own_lines_and_those_for_all)
{
    static const char MAP[] = "0:2:0,1\n1:2:4,5\n:1:7\n";
    check_map(MAP, 0, "0,1,7");
    check_map(MAP, 1, "4,5,7");
    check_map(MAP, 2, "7");
}

TEST(test_a_map_from_another_editor_reads_the_same)
{
    check_map("\xef\xbb\xbf# two groups\r\n\r\n : 2 : 0, 1 \r\n\t:2:0X30 # more\r\n\r\n", 0,
              "0,1,4,5");
}

TEST(test_a_fault_names_its_line)
{
    check_fault(":1:0\n\nfour cores\n", "map, line 3: expected [rank]:threads:cores");
    check_fault(":x:0", "line 1: at `x`: expected the number of threads");
    check_fault(":0:0", "a group needs a thread");
    check_fault(":99999:0", "at most 8192");
    check_fault(":2:0 1", "at `0 1`: expected cores");
    check_fault(":1:16", "N has 16 CPUs");
    check_fault(":1:0x10000", "there is no core 16");
    check_fault(":1:0x0", "hexadecimal mask");
    check_fault(":1:0;99999999999;1", "there is no core");
    check_fault(":1:3;1;1", "must end after its start");
    check_fault("1:1:0", "no line for rank 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_cores_are_a_list_a_mask_or_a_range),
        scratch_test(test_a_rank_takes_its_own_lines_and_those_for_all),
        scratch_test(test_a_map_from_another_editor_reads_the_same),
        scratch_test(test_a_fault_names_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
