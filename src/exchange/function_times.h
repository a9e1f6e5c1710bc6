/* Adds up the functions that another tool instrumented, as the recorder does those that it probes.
 */
#pragma once

#include "base/index.h"
#include "base/units.h"
#include "format/tables.h"

struct running_function {
    uint32_t total; /* in `tables.zone_total` */
    nanoseconds start, in_callees;
};

/* Those of one process, whose lanes come one after the other. Zeroed at first. */
struct function_times {
    struct tables tables; /* zones and their totals */
    struct index zone_keys, total_keys;
    ARRAY(uint32_t) depths; /* of recursion, for each total */
    ARRAY(struct running_function) stack;
};

/* `name` must outlive the tables, and is at one address for one function. */
void function_times_enter(struct function_times *times, uint64_t lane, const char *name,
                          nanoseconds now);
void function_times_leave(struct function_times *times, nanoseconds now);
void function_times_free(struct function_times *times);
