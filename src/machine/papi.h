/*
 * PAPI, for its presets and components. Whichever version is installed is opened when first needed,
 * so no header of its own is included. Errors are reasons, without the event's name.
 */
#pragma once

#include "machine/event_set.h"

enum {
    PAPI_MOST_EVENTS = 32
};

/* Events of one component. Zeroed, it is closed. */
struct papi_set {
    bool open, running;
    int handle, component;
    unsigned count;
};

bool papi_is_loaded(void);

/* The component that has the event, or -1. */
int papi_component(const char *name, struct error *error);

/* Opens the set if need be. The event's value will be number `count - 1`. */
bool papi_add(struct papi_set *set, const char *name, struct event_target target,
              struct error *error);
bool papi_start(struct papi_set *set, struct error *error);
bool papi_read(const struct papi_set *set, long long values[PAPI_MOST_EVENTS]);
void papi_close(struct papi_set *set);

void papi_list(event_visitor *visit, void *context);
