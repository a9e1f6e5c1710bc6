#include "machine/events.h"

#include "base/array.h"
#include "machine/file.h"

#include <linux/perf_event.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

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

/* Raw encodings; 0 for none. */
struct stall_events {
    uint64_t front_end, memory;
};

#if defined(__x86_64__)

#define RAW(event, mask, threshold) ((event) | (mask) << 8 | (threshold) << 24)
#define NO_UOPS_DELIVERED(width) RAW(0x9c, 0x01, width)
#define STALLS_MEM_ANY RAW(0xa3, 0x14, 20)
#define BOUND_ON_LOADS RAW(0xa6, 0x21, 5)
#define LOAD_NOT_COMPLETE RAW(0xd6, 0xa2, 0)

static const struct processor {
    unsigned vendor, family, first_model, last_model;
    struct stall_events events;
} PROCESSORS[] = {
    {signature_INTEL_ebx, 6, 0x55, 0x55, {NO_UOPS_DELIVERED(4), STALLS_MEM_ANY}}, /* Skylake */
    {signature_INTEL_ebx, 6, 0x6a, 0x6c, {NO_UOPS_DELIVERED(5), STALLS_MEM_ANY}}, /* Ice Lake */
    {signature_INTEL_ebx, 6, 0x8f, 0x8f, {NO_UOPS_DELIVERED(6), BOUND_ON_LOADS}}, /* Sapphire */
    {signature_INTEL_ebx, 6, 0xcf, 0xcf, {NO_UOPS_DELIVERED(6), BOUND_ON_LOADS}}, /* Emerald */
    {signature_AMD_ebx, 0x19, 0x10, 0x1f, {0, LOAD_NOT_COMPLETE}},                /* Zen 4 */
    {signature_AMD_ebx, 0x19, 0x60, 0xaf, {0, LOAD_NOT_COMPLETE}},
    {signature_AMD_ebx, 0x1a, 0x00, 0x4f, {0, LOAD_NOT_COMPLETE}}, /* Zen 5 */
};

static struct stall_events own_stall_events(void)
{
    unsigned vendor, version, unused[3];
    __cpuid(0, unused[0], vendor, unused[1], unused[2]);
    __cpuid(1, version, unused[0], unused[1], unused[2]);
    unsigned family = (version >> 8 & 0xf) + (version >> 20 & 0xff);
    unsigned model = (version >> 4 & 0xf) | (version >> 12 & 0xf0);
    for (const struct processor *row = PROCESSORS; row < PROCESSORS + COUNT_OF(PROCESSORS); row++)
        if (row->vendor == vendor && row->family == family && model >= row->first_model &&
            model <= row->last_model)
            return row->events;
    return (struct stall_events){0};
}

#else

/* A core without STALL_BACKEND_MEM would count some other event under its number. */
static struct stall_events own_stall_events(void)
{
    char text[32];
    bool has_it = file_read_sys(
        "/sys/bus/event_source/devices/armv8_pmuv3_0/events/stall_backend_mem", text, sizeof text);
    return (struct stall_events){0, has_it ? 0x4005 : 0};
}

#endif

bool event_for(enum counter counter, struct event *event)
{
    uint64_t raw = counter == COUNTER_FRONT_END_STALLS ? own_stall_events().front_end
                   : counter == COUNTER_MEMORY_STALLS  ? own_stall_events().memory
                                                       : 0;
    *event = raw ? (struct event){PERF_TYPE_RAW, raw} : GENERIC[counter];
    return raw || counter != COUNTER_MEMORY_STALLS;
}
