/* A group: events that are counted together, and the metrics that follow from them. */
#pragma once

#include "machine/event_name.h"
#include "machine/processor.h"
#include "metrics/formula.h"

enum {
    MOST_GROUP_EVENTS = 256,
    MOST_GROUP_METRICS = 256,
};

struct group_event {
    char *label;    /* in formulas */
    char *options;  /* LIKWID's, after the label: "EDGEDETECT:THRESHOLD=0x1" */
    char *name;     /* as shown */
    char *encoding; /* what is counted under that name; null for the name itself */

    /* After `group_resolve`. */
    double factor; /* from the resolved event's value to this one's */
    char *unknown; /* why it does not resolve, or null */
};

struct metric {
    char *name;
    char *unit;          /* may be empty */
    bool hidden;         /* a definition, which later formulas use by its name */
    char *text, *origin; /* the formula, and its file and line */
    formula steps;
};

/* Zeroed, it is empty. */
struct group {
    char *name;
    char *summary, *help; /* may be null */
    bool is_list;         /* of events, from the command line */
    bool is_portable;     /* no processor's folder had a part in it */
    ARRAY(struct group_event) events;
    ARRAY(struct metric) metrics;
    struct named_event *resolved; /* one for each event, after `group_resolve` */
};

/* What formulas know besides the counts. */
struct circumstances {
    double time_s, nominal_hz, sockets, numa_nodes;
};

/* Where groups are looked for by name. */
struct shelf {
    const char *shipped; /* the directory that has a folder for each processor */
    const struct processor *processor;
};

/*
 * `text` is a group's name, a group's file, or a list of events. The group needs freeing after a
 * failure too.
 */
bool group_load(struct shelf shelf, const char *text, struct group *group, struct error *error);

/* Visits the name of each group that is offered for the processor, in order. */
void group_list(struct shelf shelf, void (*visit)(const char *name, void *context), void *context);

/* Finds the events on this machine. Those that it lacks get their `unknown`. */
void group_resolve(struct group *group);

/*
 * From a value for each event, one for each metric. A metric is marked as an estimate if an event
 * that it depends on is.
 */
void group_evaluate(const struct group *group, struct circumstances circumstances,
                    const double *events, const bool *scaled_events, double *metrics,
                    bool *scaled_metrics);

void group_free(struct group *group);

/* For this layer's readers. */
bool group_add_event(struct group *group, const char *label, const char *name, const char *encoding,
                     struct error *error);
bool group_compile(struct group *group, struct error *error);
