#include "metrics/group.h"

#include "base/memory.h"
#include "metrics/likwid.h"

#include <stdlib.h>
#include <string.h>

/* A formula's variables are these, then the events, then the metrics. */
static const char *const GIVEN[] = {"time", "inverseClock", "num_sockets", "num_numadomains"};

enum {
    FIRST_EVENT = COUNT_OF(GIVEN),
    MOST_VARIABLES = FIRST_EVENT + MOST_GROUP_EVENTS + MOST_GROUP_METRICS
};

bool group_add_event(struct group *group, const char *label, const char *name, const char *encoding,
                     struct error *error)
{
    size_t length = strcspn(label, ":");
    FOR_EACH (other, &group->events) {
        if (length && strlen(other->label) == length && !strncasecmp(other->label, label, length))
            return error_set(error, "`%s` already stands for %s", other->label, other->name);
        if (!*label && !*other->label && !strcmp(other->name, name))
            return true;
    }
    if (group->events.count == MOST_GROUP_EVENTS)
        return error_set(error, "a group has at most %d events", MOST_GROUP_EVENTS);
    *ARRAY_ADD(&group->events) = (struct group_event){
        .label = memory_format("%.*s", (int)length, label),
        .options = memory_copy_text(label + length + (label[length] == ':')),
        .name = memory_copy_text(name),
        .encoding = encoding ? memory_copy_text(encoding) : NULL,
        .factor = 1,
    };
    return true;
}

bool group_compile(struct group *group, struct error *error)
{
    const char *names[MOST_VARIABLES];
    size_t count = FIRST_EVENT;
    memcpy(names, GIVEN, sizeof GIVEN);
    FOR_EACH (event, &group->events)
        names[count++] = event->label;
    /* Definitions see the earlier ones, and the other metrics see them all. */
    size_t first_metric = count;
    for (size_t i = 0; i < group->metrics.count; i++)
        names[count++] = "";
    for (int hidden = 1; hidden >= 0; hidden--) {
        for (size_t i = 0; i < group->metrics.count; i++) {
            struct metric *metric = &group->metrics.items[i];
            struct error reason;
            if (metric->hidden != hidden)
                continue;
            if (!formula_parse(metric->text, names, count, &metric->steps, &reason))
                return error_set(error, "%s: in the formula `%.200s`, %s", metric->origin,
                                 metric->text, reason.message);
            for (size_t j = 0; hidden && j < count; j++)
                if (!strcasecmp(names[j], metric->name))
                    return error_set(error, "%s: `%s` has a meaning already", metric->origin,
                                     names[j]);
            names[first_metric + i] = hidden ? metric->name : "";
        }
    }
    return true;
}

void group_resolve(struct group *group)
{
    group->resolved = memory_zeroed(group->events.count, sizeof *group->resolved);
    for (size_t i = 0; i < group->events.count; i++) {
        struct group_event *event = &group->events.items[i];
        struct error reason;
        if (event->encoding ? !event_find(event->encoding, &group->resolved[i], &reason)
                            : !likwid_find(event, &group->resolved[i], &reason))
            event->unknown = memory_copy_text(reason.message);
    }
}

void group_evaluate(const struct group *group, struct circumstances circumstances,
                    const double *events, const bool *scaled_events, double *metrics,
                    bool *scaled_metrics)
{
    double values[MOST_VARIABLES] = {circumstances.time_s, 1 / circumstances.nominal_hz,
                                     circumstances.sockets, circumstances.numa_nodes};
    bool scaled[MOST_VARIABLES] = {0};
    size_t first_metric = FIRST_EVENT + group->events.count;
    memcpy(values + FIRST_EVENT, events, group->events.count * sizeof *events);
    memcpy(scaled + FIRST_EVENT, scaled_events, group->events.count * sizeof *scaled);
    for (int hidden = 1; hidden >= 0; hidden--) {
        for (size_t i = 0; i < group->metrics.count; i++) {
            const struct metric *metric = &group->metrics.items[i];
            if (metric->hidden != hidden)
                continue;
            metrics[i] = values[first_metric + i] = formula_value(&metric->steps, values);
            scaled_metrics[i] = scaled[first_metric + i] = formula_uses(&metric->steps, scaled);
        }
    }
}

void group_free(struct group *group)
{
    FOR_EACH (event, &group->events) {
        free(event->label);
        free(event->options);
        free(event->name);
        free(event->encoding);
        free(event->unknown);
    }
    FOR_EACH (metric, &group->metrics) {
        free(metric->name);
        free(metric->unit);
        free(metric->text);
        free(metric->origin);
        free(metric->steps.items);
    }
    free(group->events.items);
    free(group->metrics.items);
    free(group->resolved);
    free(group->name);
    free(group->summary);
    free(group->help);
    *group = (struct group){0};
}
