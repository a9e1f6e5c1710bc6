#include "replayed_pmus.h"

#include "base/array.h"
#include "machine/event_name.h"
#include "machine/processor.h"

#include <linux/perf_event.h>

static struct named_event event;
static struct error error;

static void assert_encodes(const char *name, uint32_t type, uint64_t config)
{
    if (!event_resolve(name, &event, &error))
        fail_msg("%s", error.message);
    assert_int_equal(event.codes[0].type, type);
    assert_int_equal(event.codes[0].config[0], config);
}

static void assert_unknown(const char *name, const char *words)
{
    assert_false(event_resolve(name, &event, &error));
    assert_says(error, words);
}

TEST(test_perfs_names_are_known_in_either_case_and_with_a_mode)
{
    setenv("RUBATO_SYSROOT", ".", 1);
    assert_encodes("CS", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    assert_encodes("L1-dcache-store-misses", PERF_TYPE_HW_CACHE, 0x10100);
    assert_encodes("PAPI_TOT_INS", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    assert_encodes("r1ff1:k", PERF_TYPE_RAW, 0x1ff1);
    assert_int_equal(event.mode, MODE_KERNEL);
    assert_int_equal(event.kind, EVENT_CORE);
    replay("kernel/tracing/events/sched/sched_switch/id", "316\n");
    assert_encodes("sched:sched_switch", PERF_TYPE_TRACEPOINT, 316);
}

TEST(test_terms_go_to_the_bits_that_the_kernel_names)
{
    replay(PMUS "cpu/type", "4\n");
    replay(PMUS "cpu/format/event", "config:0-7,32-35\n");
    replay(PMUS "cpu/format/inv", "config:23\n");
    replay(PMUS "cpu/format/ldlat", "config1:0-15\n");
    assert_encodes("cpu/event=0x1a0,inv,ldlat=30/u", 4, 0x1008000a0);
    assert_int_equal(event.codes[0].config[1], 30);
    assert_int_equal(event.mode, MODE_USER);
    assert_unknown("cpu/event=0x1000/", "0x1000 does not fit `event`");
    assert_unknown("cpu/event=x/", "`event` needs a number");
    assert_unknown("cpu/umask=1/", "has no event or term `umask`");
    assert_unknown("cpu/event=1", "the form is PMU/TERM,.../");
    assert_unknown("power/energy-pkg/", "this machine has no PMU `power`");
}

TEST(test_an_uncore_event_is_on_every_box_and_has_its_unit)
{
    replay_channels();
    assert_encodes("uncore_imc/cas_count_read/", 20, 0x0f04);
    assert_int_equal(event.code_count, 2);
    assert_true(event_is_shared(&event));
    assert_near(event.scale, 64, 0);
    assert_string_equal(event.unit, "bytes");
    assert_encodes("uncore_imc_1/cas_count_read,umask=3/", 21, 0x0304);
    assert_int_equal(event.code_count, 1);
}

TEST(test_a_generic_event_is_on_every_kind_of_core)
{
    replay_hybrid();
    assert_encodes("instructions", PERF_TYPE_HARDWARE, 0xa00000001);
    assert_int_equal(event.code_count, 2);
    assert_int_equal(event.codes[1].config[0], 0x400000001);
}

TEST(test_an_unknown_name_gets_its_near_matches)
{
    replay_channels();
    assert_unknown("cylces", "near matches: cycles");
    assert_unknown("page_faults", "near matches: page-faults");
    assert_unknown("uncore_imc/cas_count_raed/", "near matches: uncore_imc/cas_count_read/");
    assert_unknown("", "the name is empty");
    assert_unknown("zzzzzzzzzzzz", "event `zzzzzzzzzzzz`");
    assert_null(strstr(error.message, "near"));
}

TEST(test_the_stalls_of_diagnosis_follow_the_processor)
{
    replay("devices/system/cpu/modalias", "cpu:type:x86,ven0002fam0019mod0011:feature:,0000\n");
    assert_string_equal(processor_here()->name, "zen4");
    assert_encodes("front-end-stalls", PERF_TYPE_RAW, 0x1060001a0);
    replay("devices/system/cpu/modalias", "cpu:type:x86,ven0000fam0006mod006A:feature:,0000\n");
    assert_encodes("memory-stalls", PERF_TYPE_RAW, 0x140014a3);
    replay("devices/system/cpu/modalias", "cpu:type:x86,ven0002fam0019mod0021:feature:,0000\n");
    assert_string_equal(processor_here()->name, "zen3");
    assert_unknown("memory-stalls", "no such event is known for this processor");
    replay("devices/system/cpu/modalias", "cpu:type:aarch64:feature:,0000,0001,0002,0003\n");
    assert_string_equal(processor_here()->name, "other");
    replay("devices/system/cpu/cpu0/regs/identification/midr_el1", "0x00000000410fd4f1\n");
    assert_string_equal(processor_here()->name, "arm8_v2");
}

TEST(test_random_names_are_refused_or_resolved_without_harm)
{
    replay_channels();
    const char *pieces[] = {"uncore_imc",
                            "/",
                            "/",
                            ",",
                            ":",
                            "u",
                            "=",
                            "event",
                            "0x1",
                            "r",
                            "cycles",
                            "\xff",
                            "................................"};
    uint64_t seed = 5;
    size_t found = 0;
    for (int round = 0; round < 3000; round++) {
        char name[512] = "";
        char *end = name;
        for (size_t count = random_below(&seed, round % 2 ? 4 : 15); count; count--)
            end = stpcpy(end, pieces[random_below(&seed, COUNT_OF(pieces))]);
        found += event_find(name, &event, &error);
        assert_in_range(event_name_length(name), 0, strlen(name));
    }
    assert_in_range(found, 10, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_perfs_names_are_known_in_either_case_and_with_a_mode),
        scratch_test(test_terms_go_to_the_bits_that_the_kernel_names),
        scratch_test(test_an_uncore_event_is_on_every_box_and_has_its_unit),
        scratch_test(test_a_generic_event_is_on_every_kind_of_core),
        scratch_test(test_an_unknown_name_gets_its_near_matches),
        scratch_test(test_the_stalls_of_diagnosis_follow_the_processor),
        scratch_test(test_random_names_are_refused_or_resolved_without_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
