/* The kernel's sources of events, as /sys/bus/event_source/devices describes them. */
#pragma once

#include "machine/event_name.h"

/*
 * Encodes terms such as "event=0x3c,inv" or "energy-pkg" for the PMU `name`: for `uncore_imc`, on
 * all of `uncore_imc_N`; for `cpu`, on every kind of core; for null, on those that know the terms.
 */
bool pmu_encode(const char *name, const char *terms, struct named_event *event,
                struct error *error);

/* Sets the kind of an event from its one code, and with `all_boxes` adds that PMU's siblings. */
void pmu_classify(struct named_event *event, bool all_boxes);

/* Where cores are of several kinds, turns the one code of a generic event into one for each. */
void pmu_spread_over_cores(struct named_event *event);

void pmu_list(event_visitor *visit, void *context);
