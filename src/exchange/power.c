#include "exchange/power.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    FIRST_POWER_EVENT = 91000000 /* which Extrae leaves to others */
};

/* Stretches that meet differ by rounding alone. */
static const double GAP_S = 1e-5;

static bool wants_host(const struct export_order *order, const struct host_meter *meter)
{
    const struct study *study = order->study;
    for (size_t rank = meter->rank; rank < study->ranks.count; rank++)
        if (study->ranks.items[rank].host == study->ranks.items[meter->rank].host &&
            export_wants_rank(order, rank))
            return true;
    return false;
}

level_list power_levels(const struct export_order *order, const struct host_meter *meter)
{
    level_list levels = {0};
    struct interval wanted = {(double)order->filter.start_ns * 1e-9,
                              (double)order->filter.end_ns * 1e-9};
    if (!wants_host(order, meter))
        return levels;
    FOR_EACH (stretch, &meter->stretches) {
        if (interval_overlap(stretch->when, wanted) <= 0)
            continue;
        *ARRAY_ADD(&levels) = (struct power_level){
            (uint64_t)(fmax(stretch->when.start, wanted.start) * 1e9), stretch_power_w(stretch)};
        if (stretch + 1 == meter->stretches.items + meter->stretches.count ||
            stretch[1].when.start > stretch->when.end + GAP_S ||
            stretch[1].when.start >= wanted.end)
            *ARRAY_ADD(&levels) =
                (struct power_level){(uint64_t)(fmin(stretch->when.end, wanted.end) * 1e9), 0};
    }
    return levels;
}

static uint32_t domain_of(const struct study *study, const struct host_meter *meter)
{
    uint32_t domain = 0;
    while (study->energy.domains.items[domain].name != meter->name ||
           study->energy.domains.items[domain].summed != meter->summed)
        domain++;
    return domain;
}

uint32_t power_event_type(const struct study *study, const struct host_meter *meter)
{
    return FIRST_POWER_EVENT + domain_of(study, meter);
}

void power_print_event_types(struct words *words, FILE *out)
{
    for (size_t i = 0; i < words->study->energy.domains.count; i++)
        fprintf(out, "\n\nEVENT_TYPE\n0    %zu    Power of %s (mW)\n", FIRST_POWER_EVENT + i,
                words_format(words, "%s", words->study->energy.domains.items[i].name));
}

void power_write_events(const struct export_order *order, OTF2_Archive *archive, uint64_t *counts)
{
    const struct study *study = order->study;
    for (size_t i = 0; i < study->energy.meters.count; i++) {
        const struct host_meter *meter = &study->energy.meters.items[i];
        OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, study->threads + i);
        if (!events)
            return;
        level_list levels = power_levels(order, meter);
        FOR_EACH (level, &levels)
            OTF2_EvtWriter_Metric(events, NULL, level->time_ns, domain_of(study, meter), 1,
                                  &(OTF2_Type){OTF2_TYPE_DOUBLE},
                                  &(OTF2_MetricValue){.floating_point = level->power_w});
        counts[i] = levels.count;
        free(levels.items);
        OTF2_Archive_CloseEvtWriter(archive, events);
        OTF2_Archive_CloseDefWriter(archive,
                                    OTF2_Archive_GetDefWriter(archive, study->threads + i));
    }
}

void power_write_definitions(struct glossary *glossary, OTF2_GlobalDefWriter *writer,
                             OTF2_StringRef (*define)(void *context, const char *text),
                             void *context)
{
    struct words *words = &glossary->words;
    const struct study *study = words->study;
    for (uint32_t i = 0; i < study->energy.domains.count; i++) {
        OTF2_StringRef name = define(
            context, words_format(words, "Power of %s", study->energy.domains.items[i].name));
        OTF2_GlobalDefWriter_WriteMetricMember(writer, i, name, name, OTF2_METRIC_TYPE_OTHER,
                                               OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_DOUBLE,
                                               OTF2_BASE_DECIMAL, 0, define(context, "W"));
        OTF2_GlobalDefWriter_WriteMetricClass(writer, i, 1, &i, OTF2_METRIC_ASYNCHRONOUS,
                                              OTF2_RECORDER_KIND_ABSTRACT);
    }
    for (size_t i = 0; i < study->energy.meters.count; i++) {
        const struct host_meter *meter = &study->energy.meters.items[i];
        OTF2_GlobalDefWriter_WriteLocation(
            writer, study->threads + i,
            define(context, words_format(words, "%s on %s", meter->name, meter->host)),
            OTF2_LOCATION_TYPE_METRIC, glossary->event_counts[study->threads + i],
            (uint32_t)meter->rank);
    }
}
