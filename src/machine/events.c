#include "machine/events.h"

#include "machine/file.h"
#include "machine/processor.h"

#include <linux/perf_event.h>

#define READ_MISSES(cache)                                                                   \
    {                                                                                        \
        PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
                                PERF_COUNT_HW_CACHE_RESULT_MISS << 16                        \
    }

/* The kernel maps these to each processor's own. It has no name for stalls on memory. */
static const struct event GENERIC[COUNTERS] = {
    [COUNTER_INSTRUCTIONS] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    [COUNTER_CYCLES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    [COUNTER_FRONT_END_STALLS] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    [COUNTER_BRANCH_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    [COUNTER_CODE_CACHE_MISSES] = READ_MISSES(L1I),
    [COUNTER_CODE_TLB_MISSES] = READ_MISSES(ITLB),
    [COUNTER_FIRST_CACHE_MISSES] = READ_MISSES(L1D),
    [COUNTER_LAST_CACHE_MISSES] = READ_MISSES(LL),
    [COUNTER_DATA_TLB_MISSES] = READ_MISSES(DTLB),
};

/* An arm64 core without STALL_BACKEND_MEM would count some other event under its number. */
static uint64_t memory_stalls(void)
{
    char text[32];
    bool has_it = file_read_sys(
        "/sys/bus/event_source/devices/armv8_pmuv3_0/events/stall_backend_mem", text, sizeof text);
    return has_it ? 0x4005 : processor_here()->memory_stalls;
}

bool event_for(enum counter counter, struct event *event)
{
    uint64_t raw = counter == COUNTER_FRONT_END_STALLS ? processor_here()->front_end_stalls
                   : counter == COUNTER_MEMORY_STALLS  ? memory_stalls()
                                                       : 0;
    *event = raw ? (struct event){PERF_TYPE_RAW, raw} : GENERIC[counter];
    return raw || counter != COUNTER_MEMORY_STALLS;
}
