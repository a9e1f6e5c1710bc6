#include "bench/room.h"
#include "bench/workspace.h"
#include "scratch.h"

#include <sys/stat.h>

/* 2 sockets, each with 2 NUMA nodes of 2 cores of 2 threads; CPU c+8 is the sibling of c. */
static struct topology *machine(const char *cpuset)
{
    struct error error;
    struct topology *topology = topology_load(
        (struct topology_request){
            "pack:2 l3:1(size=32MiB) numa:2 l2:2(size=1MiB) l1d:1(size=32KiB) "
            "core:1 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)",
            cpuset},
        &error);
    if (!topology)
        fail_msg("%s", error.message);
    return topology;
}

static struct work_group parsed(const char *cpuset, const char *text, const char *cpus)
{
    struct topology *topology = machine(cpuset);
    struct work_group group = {0};
    struct error error;
    if (!work_group_parse(topology, text, KERNEL_STREAM, PRECISION_DOUBLE, &group, &error))
        fail_msg("%s", error.message);
    char *found = cpu_order_text(&group.cpus);
    assert_string_equal(found, cpus);
    free(found);
    free(group.cpus.items);
    topology_free(topology);
    return group;
}

TEST(test_threads_take_cpus_in_the_order_of_likwid_bench)
{
    parsed(NULL, "S1:1GB", "4,12,5,13,6,14,7,15");
    parsed(NULL, "S0:1GB:3", "0,8,1");
    parsed(NULL, "N:1GB:4:1:2", "0,1,2,3");
    parsed(NULL, "m3:1gb", "6,14,7,15");
    parsed("2-5", "S1:1GB", "4,5");
}

TEST(test_sizes_are_decimal_unless_they_say_otherwise_and_round_down_to_blocks)
{
    assert_int_equal(parsed(NULL, "N:1.5GB:1", "0").bytes, 1500000000);
    assert_int_equal(parsed(NULL, "N:32KiB:1", "0").bytes, 32768);
    struct work_group group = parsed(NULL, "N:24kB:2", "0,8");
    assert_int_equal(work_group_array_bytes(&group, KERNEL_STREAM), 3584);
}

TEST(test_an_array_goes_to_the_nodes_of_its_domain_even_where_the_job_has_no_cpu)
{
    struct work_group group = parsed("0-1", "M0:1GB:1-2:S1:16,0:M1", "0");
    assert_true(CPU_COUNT(&group.arrays[0].nodes) == 1 && CPU_ISSET(1, &group.arrays[0].nodes));
    assert_int_equal(CPU_COUNT(&group.arrays[1].nodes), 0);
    const node_set *socket = &group.arrays[2].nodes;
    assert_true(CPU_COUNT(socket) == 2 && CPU_ISSET(2, socket) && CPU_ISSET(3, socket));
    assert_int_equal(group.arrays[2].offset_bytes, 128);
}

TEST(test_a_faulty_group_is_refused_with_its_faulty_part)
{
    static const char *const CASES[][2] = {
        {"S0", "DOMAIN:SIZE"},
        {"S0:1GB:2:1", "CHUNK:STRIDE"},
        {"S2:1GB", "S2"},
        {"S0:1000", "`1000` must end in"},
        {"S0:1GX", "`1GX` must end in"},
        {"S0:-1GB", "`-1GB` is not a size"},
        {"S0:nanGB", "`nanGB` is not a size"},
        {"S0:0kB", "holds nothing"},
        {"S0:99999999999999999999TB", "beyond the memory"},
        {"S0:1GB:0", "thread count"},
        {"S0:1GB:-2", "not `-2`"},
        {"S0:1GB:9", "may use 8 in S0"},
        {"S0:1GB:2:1:x", "stride"},
        {"S0:1GB-", "ARRAY:DOMAIN"},
        {"S0:1GB-3:S0", "from 0 to 2, not `3`"},
        {"S0:1GB-0:M4", "M4"},
        {"S0:1GB-0:M0,0:M1", "placed twice"},
        {"S0:1GB-0:M0:3", "multiple of 8"},
    };
    struct topology *topology = machine(NULL);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct work_group group = {0};
        struct error error;
        assert_false(work_group_parse(topology, CASES[i][0], KERNEL_STREAM, 0, &group, &error));
        memmove(error.message, strstr(error.message, "`: "), sizeof error.message / 2);
        assert_says(error, CASES[i][1]);
        free(group.cpus.items);
    }
    topology_free(topology);
}

TEST(test_any_mangled_group_gives_threads_and_a_size_or_a_message)
{
    static const char ALPHABET[] = "SMN0129:-,.kGB ";
    struct topology *topology = machine(NULL);
    uint64_t seed = 3;
    unsigned accepted = 0;
    for (int round = 0; round < 20000; round++) {
        char text[] = "S0:10kB:2:1:2-0:M1:8,1:S1";
        for (uint64_t changes = 1 + random_below(&seed, 3); changes; changes--)
            text[random_below(&seed, sizeof text - 1)] =
                ALPHABET[random_below(&seed, sizeof ALPHABET)];
        struct work_group group = {0};
        struct error error;
        if (work_group_parse(topology, text, KERNEL_COPY, PRECISION_SINGLE, &group, &error))
            accepted += group.cpus.count && group.bytes ? 1 : (fail(), 0U);
        else
            assert_says(error, text);
        free(group.cpus.items);
    }
    assert_true(accepted > 100);
    topology_free(topology);
}

TEST(test_arrays_never_overlap_whatever_their_offsets)
{
    uint64_t seed = 4;
    for (int round = 0; round < 200; round++) {
        struct work_group group = {{NULL, 1}, 2048 + random_below(&seed, 5 << 20)};
        for (int i = 0; i < MOST_ARRAYS; i++)
            group.arrays[i] = (struct placement){.has_offset = random_below(&seed, 2),
                                                 LINE_BYTES * random_below(&seed, 200)};
        struct workspace workspace;
        struct error error;
        assert_true(workspace_open(&workspace, &group, KERNEL_TRIAD, false, &error));
        uintptr_t end = (uintptr_t)workspace.mapping;
        for (int i = 0; i < MOST_ARRAYS; i++) {
            uintptr_t start = (uintptr_t)workspace.arrays.start[i];
            assert_true(start >= end && start % LINE_BYTES == 0);
            if (group.arrays[i].has_offset)
                assert_int_equal(start % 4096, group.arrays[i].offset_bytes % 4096);
            end = start + workspace.arrays.bytes;
        }
        assert_true(end <= (uintptr_t)workspace.mapping + workspace.mapping_bytes);
        workspace_close(&workspace);
    }
}

TEST(test_a_cache_counts_once_however_many_threads_share_it)
{
    struct topology *topology = machine(NULL);
    cpu_order cpus = {(unsigned[]){0, 8, 1, 4}, 4};
    assert_int_equal(room_in_caches(topology, &cpus, 2), 3 << 20);
    assert_int_equal(room_in_caches(topology, &cpus, 3), 64 << 20);
    for (unsigned level = 1; level <= 3; level++)
        assert_int_equal(room_level(topology, &cpus, room_within(topology, &cpus, level)), level);
    struct room tight = {300 << 20};
    assert_int_equal(room_beyond_caches(topology, &cpus, tight), 150 << 20);
    assert_int_equal(room_level(topology, &cpus, 150 << 20), 0);
    topology_free(topology);
}

static void plant(const char *path, const char *text)
{
    char folder[256];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    write_file(path, text);
}

TEST(test_a_limit_on_an_outer_cgroup_or_a_full_node_leaves_less_room)
{
    setenv("RUBATO_SYSROOT", *state, 1);
    plant("sys/fs/cgroup/memory.max", "5000000\n");
    plant("sys/fs/cgroup/memory.stat", "anon 1000000\nfile 3000000\n");
    struct room room = room_in_memory();
    assert_int_equal(room.bytes, 4000000);
    assert_non_null(strstr(room.limit, "cgroup"));

    plant("sys/devices/system/node/node1/meminfo",
          "Node 1 MemTotal: 900 kB\nNode 1 MemFree: 100 kB\nNode 1 Active(file): 20 kB\n"
          "Node 1 Inactive(file): 3 kB\n");
    node_set nodes = {0};
    CPU_SET(1, &nodes);
    assert_int_equal(room_on_nodes(&nodes).bytes, 123 * 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_threads_take_cpus_in_the_order_of_likwid_bench),
        cmocka_unit_test(test_sizes_are_decimal_unless_they_say_otherwise_and_round_down_to_blocks),
        cmocka_unit_test(
            test_an_array_goes_to_the_nodes_of_its_domain_even_where_the_job_has_no_cpu),
        cmocka_unit_test(test_a_faulty_group_is_refused_with_its_faulty_part),
        cmocka_unit_test(test_any_mangled_group_gives_threads_and_a_size_or_a_message),
        cmocka_unit_test(test_arrays_never_overlap_whatever_their_offsets),
        cmocka_unit_test(test_a_cache_counts_once_however_many_threads_share_it),
        scratch_test(test_a_limit_on_an_outer_cgroup_or_a_full_node_leaves_less_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
