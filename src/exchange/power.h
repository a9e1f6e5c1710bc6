/* The meters of an export, as levels of power that hold until the next. */
#pragma once

#include "exchange/otf2_glossary.h"
#include "views/export.h"

struct power_level {
    uint64_t time_ns;
    double power_w; /* 0 ends a measured time */
};

typedef ARRAY(struct power_level) level_list;

/* Empty if no rank of its host is wanted. The caller frees `items`. */
level_list power_levels(const struct export_order *order, const struct host_meter *meter);

/* Paraver's type of event, equal for the meters of a name. Its values are milliwatts. */
uint32_t power_event_type(const struct study *study, const struct host_meter *meter);
void power_print_event_types(struct words *words, FILE *out);

/* In OTF2 each meter is a location, after the threads. Gives how many events each has. */
void power_write_events(const struct export_order *order, OTF2_Archive *archive, uint64_t *counts);
void power_write_definitions(struct glossary *glossary, OTF2_GlobalDefWriter *writer,
                             OTF2_StringRef (*define)(void *context, const char *text),
                             void *context);
