/*
 * One imagined run, as each processor would count it. Every metric of every shipped group must
 * find the run's own figures in those counts.
 */
#include "check.h"

#include "base/memory.h"
#include "metrics/group.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first row that fits counts. `only` lists processors, or is null for all. */
struct fact {
    const char *name;
    double value;
    const char *only;
};

/* clang-format off */
static const struct fact COUNTS[] = {
    {"instructions", 3.2e9}, {"cycles", 4e9}, {"task-clock", 1.6},
    {"page-faults", 600}, {"major-faults", 1}, {"context-switches", 40}, {"cpu-migrations", 2},
    {"branches", 4e8}, {"branch-misses", 8e6}, {"front-end-stalls", 4.8e8}, {"memory-stalls", 1.4e9},
    {"L1-dcache-loads", 8e8}, {"L1-dcache-load-misses", 1.6e7},
    {"cache-references", 8e6}, {"cache-misses", 3.2e6},
    {"power/energy-pkg/", 300}, {"power/energy-ram/", 50},

    /* 8e9 flops, of which a quarter are scalar or of fixed width. */
    {"FP_ARITH_INST_RETIRED:SCALAR_DOUBLE", 2e9}, {"FP_ARITH_INST_RETIRED:128B_PACKED_DOUBLE", 7e8},
    {"FP_ARITH_INST_RETIRED:256B_PACKED_DOUBLE", 5.5e8}, {"FP_ARITH_INST_RETIRED:512B_PACKED_DOUBLE", 3e8},
    {"FP_ARITH_INST_RETIRED:SCALAR_SINGLE", 2e9}, {"FP_ARITH_INST_RETIRED:128B_PACKED_SINGLE", 7e8},
    {"FP_ARITH_INST_RETIRED:256B_PACKED_SINGLE", 2e8}, {"FP_ARITH_INST_RETIRED:512B_PACKED_SINGLE", 1e8},
    {"RETIRED_SSE_AVX_FLOPS:", 8e9},
    {"FP_FIXED_OPS_SPEC", 2e9}, {"FP_SCALE_OPS_SPEC", 3e9, "arm8_v1"}, {"FP_SCALE_OPS_SPEC", 6e9},

    /* 4.8 GB read and 1.6 GB written. */
    {"uncore_imc/cas_count_read/", 4.8e9}, {"uncore_imc/cas_count_write/", 1.6e9},
    {"uncore_imc/cas_count_read_sch0/", 3e9}, {"uncore_imc/cas_count_read_sch1/", 1.8e9},
    {"uncore_imc/cas_count_write_sch0/", 1e9}, {"uncore_imc/cas_count_write_sch1/", 6e8},
    {"amd_umc/event=0x0a,rdwrmask=1/", 7.5e7}, {"amd_umc/event=0x0a,rdwrmask=2/", 2.5e7},
    {"amd_df/", 1.25e7}, {"LL_CACHE_MISS_RD", 1e8},

    /* Of 1e8 lines loaded, a fifth were remote. */
    {"MEM_LOAD_L3_MISS_RETIRED:LOCAL_DRAM", 8e7}, {"MEM_LOAD_L3_MISS_RETIRED:REMOTE_DRAM", 2e7},
    {"UNC_UPI_TXL_FLITS:", 1.8e8}, {"REMOTE_ACCESS", 2e7},
    {"DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL", 8e7}, {"DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_RMT", 2e7},
    {"ANY_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL", 8e7}, {"ANY_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_RMT", 2e7},
    {"ANY_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR", 8e7}, {"ANY_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_FAR", 2e7},

    {"L1D:REPLACEMENT", 3.2e8}, {"REQUESTS_TO_L2_GROUP1:", 3.2e8}, {"L1D_CACHE_REFILL", 3.2e8},
    {"L2_LINES_IN:ALL", 1.6e8}, {"L2D_CACHE_REFILL", 1.6e8},
    {"CORE_TO_L2_", 1e7}, {"L2_PREFETCH_HIT_L3:", 5e7}, {"L2_PREFETCH_MISS_L3:", 1e8},

    {"dTLB-load-misses", 6.4e6}, {"DTLB_LOAD_MISSES:", 6e6}, {"DTLB_STORE_MISSES:", 4e5},
    {"L1_DTLB_MISS:", 6.4e6}, {"DTLB_WALK", 6.4e6},
    {"iTLB-load-misses", 3.2e5}, {"ITLB_MISSES:", 3.2e5}, {"L1_ITLB_MISS_L2_", 3.2e5}, {"ITLB_WALK", 3.2e5},

    /* Skylake, alone on its core for half the time: 12e9 slots. */
    {"CPU_CLK_THREAD_UNHALTED:ONE_THREAD_ACTIVE", 2e7}, {"CPU_CLK_THREAD_UNHALTED:REF_XCLK", 4e7},
    {"IDQ_UOPS_NOT_DELIVERED:CORE", 2.4e9}, {"IDQ_UOPS_NOT_DELIVERED:CYCLES_0", 3.6e8, "skylakeX"},
    {"UOPS_ISSUED:ANY", 4.4e9}, {"UOPS_RETIRED:RETIRE_SLOTS", 3.6e9}, {"UOPS_RETIRED:0x04", 2e8},
    {"INT_MISC:RECOVERY_CYCLES", 1e8}, {"BR_MISP_RETIRED:", 8e6}, {"MACHINE_CLEARS:", 2e6},
    {"CYCLE_ACTIVITY:STALLS_MEM_ANY", 1.4e9}, {"CYCLE_ACTIVITY:STALLS_TOTAL", 1.5e9},
    {"EXE_ACTIVITY:BOUND_ON_STORES", 1e8}, {"EXE_ACTIVITY:1_PORTS", 2.5e8}, {"EXE_ACTIVITY:2_PORTS", 5e8},

    /* Later Xeons: 20e9 slots, of which the hardware puts some in the wrong class. */
    {"slots", 20e9}, {"topdown-retiring", 6e9}, {"topdown-fe-bound", 4.2e9}, {"INT_MISC:UOP_DROPPING", 2e8},
    {"topdown-be-bound", 7.8e9, "ICX"}, {"topdown-bad-spec", 2e9, "ICX"}, {"INT_MISC:CLEARS_COUNT", 4e7},
    {"IDQ_UOPS_NOT_DELIVERED:CYCLES_0", 5.2e8}, {"UOPS_RETIRED:SLOTS", 3.3e9}, {"IDQ:MS_UOPS", 8e8},
    {"IDQ:MITE_UOPS", 1.5e9}, {"UOPS_DECODED:DEC0:c=1", 2e8}, {"UOPS_DECODED:DEC0", 3e8},
    {"topdown-be-bound", 8e9}, {"topdown-bad-spec", 1.8e9}, {"topdown-heavy-ops", 1e9},
    {"topdown-br-mispredict", 1.6e9}, {"topdown-fetch-lat", 2.6e9}, {"topdown-mem-bound", 6e9},

    /* Zen 4 has 24e9 slots, and Zen 5 32e9. */
    {"DISPATCH_STALLS_1:FE", 4.8e9, "zen4"}, {"DISPATCH_STALLS_1:FE", 6.4e9},
    {"DISPATCH_STALLS_1:BE", 9.6e9, "zen4"}, {"DISPATCH_STALLS_1:BE", 12.8e9},
    {"DISPATCH_STALLS_1:SMT", 2.4e7, "zen4"}, {"DISPATCH_STALLS_1:SMT", 3.2e7},
    {"OPS_SOURCE_", 9.6e9, "zen4"}, {"OPS_SOURCE_", 12.8e9},
    {"RETIRED_OPS", 7.2e9, "zen4"}, {"RETIRED_OPS", 9.6e9},
    {"RETIRED_UCODE_OPS", 1.2e9, "zen4"}, {"RETIRED_UCODE_OPS", 1.6e9},
    {"RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", 8e6}, {"RESYNCS", 2e6}, {"BP_REDIRECTS:", 2e6},
    {"CYCLES_NO_RETIRE:NOT_COMPLETE_MISSING_LOAD", 1.5e9}, {"CYCLES_NO_RETIRE:NOT_COMPLETE_LOAD", 2e9},

    /* Neoverse V1 and V2: 32e9 slots. */
    {"STALL_SLOT_FRONTEND", 7.04e9, "arm8_v1"}, {"STALL_SLOT_FRONTEND", 6.56e9},
    {"STALL_SLOT_BACKEND", 12.8e9, "arm8_v1"}, {"STALL_SLOT_BACKEND", 13.28e9},
    {"STALL_SLOT", 19.84e9}, {"OP_SPEC", 3.8e9}, {"OP_RETIRED", 3e9}, {"BR_MIS_PRED", 2e7},
    {0},
};

/* The run took 2 s. */
static const struct fact FIGURES[] = {
    {"CPUs busy", 0.8}, {"Page faults", 300}, {"Switches", 20}, {"CPU time between switches", 40},
    {"CPI", 1.25}, {"IPC", 0.8}, {"Clock", 2500},
    {"Instructions per branch", 8}, {"Mispredicted", 2}, {"Mispredictions", 2.5},
    {"L1 load misses [%]", 2}, {"L1 load misses", 5}, {"Outer misses [%]", 40}, {"Outer misses", 1},
    {"Front end empty", 12}, {"Stalled on memory", 35},
    {"Socket power", 150}, {"Memory power", 25}, {"Total energy", 350},
    {"Flop rate", 4000}, {"Flops per cycle", 2}, {"Vectorised", 75}, {"SVE", 75},
    {"Memory bandwidth", 3200}, {"Memory volume", 6.4}, {"Read bandwidth", 2400},
    {"Write bandwidth", 800}, {"Operational intensity", 1.25},
    {"Local loads", 2560}, {"Remote loads", 640}, {"Remote share", 20}, {"Between sockets", 640},
    {"L2 to L1 bandwidth", 10240}, {"L2 to L1 volume", 20.48}, {"L1 fills", 100},
    {"Bandwidth into L2", 5120}, {"Volume into L2", 10.24}, {"L2 fills", 50},
    {"Data misses", 2}, {"Code misses", 0.1},
    {"Front end [", 20}, {"Front end: latency", 12}, {"Front end: bandwidth", 8},
    {"Bad speculation [", 10}, {"Bad speculation: branches", 8}, {"Bad speculation: machine", 2},
    {"Back end [", 40}, {"Back end: memory", 30}, {"Back end: core", 10},
    {"Retiring [", 30}, {"Retiring: light", 25}, {"Retiring: heavy", 5},
    {"The core's other thread", 0.1},
    {0},
};
/* clang-format on */

static struct shelf shelf;
static char offered[1024];

static double fact_about(const struct fact *facts, const char *name)
{
    for (; facts->name; facts++)
        if (!strncmp(name, facts->name, strlen(facts->name)) &&
            (!facts->only || strstr(facts->only, shelf.processor->name)))
            return facts->value;
    fail_msg("%s: nothing is known of %s", shelf.processor->name, name);
    return 0;
}

static void check_group(const char *name, __attribute__((unused)) void *context)
{
    struct group group;
    struct error error;
    if (!group_load(shelf, name, &group, &error))
        fail_msg("%s: %s", shelf.processor->name, error.message);
    assert_non_null(group.summary);
    double counts[MOST_GROUP_EVENTS], metrics[MOST_GROUP_METRICS];
    bool scaled[MOST_GROUP_EVENTS] = {0}, estimates[MOST_GROUP_METRICS];
    for (size_t i = 0; i < group.events.count; i++)
        counts[i] = fact_about(COUNTS, group.events.items[i].name);
    group_evaluate(&group, (struct circumstances){2}, counts, scaled, metrics, estimates);
    for (size_t i = 0; i < group.metrics.count; i++) {
        const struct metric *metric = &group.metrics.items[i];
        char title[256];
        snprintf(title, sizeof title, "%s [%s]", metric->name, metric->unit);
        double expected = metric->hidden ? metrics[i] : fact_about(FIGURES, title);
        if (!(metrics[i] >= expected * (1 - 1e-9) && metrics[i] <= expected * (1 + 1e-9)))
            fail_msg("%s %s: %s is %g, not %g", shelf.processor->name, name, title, metrics[i],
                     expected);
    }
    snprintf(offered + strlen(offered), sizeof offered - strlen(offered), " %s ", name);
    group_free(&group);
}

TEST(test_every_metric_finds_the_figure_of_the_run)
{
    /* Here `only` lists those that lack the group. */
    static const struct fact PROMISED[] = {{" SOFTWARE "},
                                           {" BRANCH "},
                                           {" CACHE "},
                                           {" TLB "},
                                           {" ENERGY "},
                                           {" MEM ", 0, "other"},
                                           {" NUMA ", 0, "other"},
                                           {" L2 ", 0, "other"},
                                           {" L3 ", 0, "other"},
                                           {" FLOPS_DP ", 0, "other arm8_n1"},
                                           {" MEM_SP ", 0, "other arm8_n1"},
                                           {" TMA ", 0, "other zen2 zen3 arm8_n1 arm8_n2"}};
    for (unsigned i = 0; (shelf.processor = processor_at(i)); i++) {
        *offered = '\0';
        group_list(shelf, check_group, NULL);
        for (const struct fact *group = PROMISED; group < PROMISED + COUNT_OF(PROMISED); group++)
            if (!strstr(offered, group->name) !=
                (group->only && strstr(group->only, shelf.processor->name)))
                fail_msg("%s:%sis wrongly offered or missing", shelf.processor->name, group->name);
    }
}

TEST(test_a_metric_is_an_estimate_only_if_one_of_its_events_is)
{
    struct group group;
    shelf.processor = processor_named("SPR");
    assert_true(group_load(shelf, "mem_dp", &group, &(struct error){0}));
    double counts[MOST_GROUP_EVENTS] = {0}, metrics[MOST_GROUP_METRICS];
    bool scaled[MOST_GROUP_EVENTS] = {0}, estimates[MOST_GROUP_METRICS];
    for (size_t i = 0; i < group.events.count; i++)
        scaled[i] = strstr(group.events.items[i].name, "cas_count_write");
    group_evaluate(&group, (struct circumstances){2}, counts, scaled, metrics, estimates);
    for (size_t i = 0; i < group.metrics.count; i++) {
        const char *name = group.metrics.items[i].name;
        assert_int_equal(estimates[i], !strcmp(name, "bytes") || strchr("WMO", *name));
    }
    group_free(&group);
}

int main(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *shipped = memory_format("%s/../../share/rubato/groups", dirname(self));
    shelf.shipped = shipped;
    clearenv();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_metric_finds_the_figure_of_the_run),
        cmocka_unit_test(test_a_metric_is_an_estimate_only_if_one_of_its_events_is),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(shipped);
    free(self);
    return failures;
}
