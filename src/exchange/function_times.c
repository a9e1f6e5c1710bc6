#include "exchange/function_times.h"

#include <stdlib.h>

void function_times_enter(struct function_times *times, uint64_t lane, const char *name,
                          nanoseconds now)
{
    struct tables *tables = &times->tables;
    size_t zone = index_add(&times->zone_keys, (uintptr_t)name);
    uint64_t id = ID_OF_OTHER_ZONES + 1 + zone;
    if (zone == tables->zone.count)
        *ARRAY_ADD(&tables->zone) = (struct zone_row){id, ZONE_FUNCTION, name};
    size_t total = index_add(&times->total_keys, lane << 32 | zone);
    if (total == tables->zone_total.count) {
        *ARRAY_ADD(&tables->zone_total) = (struct zone_total_row){id, lane};
        *ARRAY_ADD(&times->depths) = 0;
    }
    tables->zone_total.items[total].count++;
    times->depths.items[total]++;
    *ARRAY_ADD(&times->stack) = (struct running_function){(uint32_t)total, now};
}

void function_times_leave(struct function_times *times, nanoseconds now)
{
    struct running_function left = times->stack.items[--times->stack.count];
    struct zone_total_row *total = &times->tables.zone_total.items[left.total];
    total->self_ns += now - left.start - left.in_callees;
    if (!--times->depths.items[left.total])
        total->time_ns += now - left.start;
    if (times->stack.count)
        times->stack.items[times->stack.count - 1].in_callees += now - left.start;
}

void function_times_free(struct function_times *times)
{
    index_free(&times->zone_keys);
    index_free(&times->total_keys);
    free(times->tables.zone.items);
    free(times->tables.zone_total.items);
    free(times->depths.items);
    free(times->stack.items);
}
