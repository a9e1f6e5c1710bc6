#include "views/sampling.h"

#include "views/json_values.h"

#include <string.h>

enum {
    WIDEST_REQUEST = 56
};

const char *words_series(struct words *words, const struct sample_series *series)
{
    const char *frequency = words->study->sampled.items[series->event].frequency;
    return series->core < 0
               ? words_format(words, "S?:C?:%s", frequency)
               : words_format(words, "S%d:C%d:%s", series->socket, series->core, frequency);
}

const char *words_measure(struct words *words, const struct sampled_event *event, bool rates)
{
    if (event->is_level)
        return "value";
    return words_format(words, "%s %s",
                        !strcmp(event->unit, "s") ? "seconds"
                        : event->unit[0]          ? event->unit
                                                  : "count",
                        rates ? "a second" : "so far");
}

static const char *amount(struct words *words, const struct sampled_event *event, double value)
{
    bool is_count = value >= 0 && value < 1e18 && (value >= 1e4 || value == round(value));
    return words_format(words, "%s%s%s",
                        is_count ? words_count(words, (uint64_t)round(value))
                                 : words_format(words, "%.4g", value),
                        event->unit[0] ? " " : "", event->unit);
}

const char *words_outcome(struct words *words, const struct sampled_event *event)
{
    if (!event->samples)
        return "unavailable";
    if (isfinite(event->total))
        return words_format(words, "%s in all", amount(words, event, event->total));
    if (event->least == event->most)
        return words_format(words, "%s throughout", amount(words, event, event->most));
    return words_format(words, "%s to %s", amount(words, event, event->least),
                        amount(words, event, event->most));
}

const char *words_caveats(struct words *words, const struct sampled_event *event)
{
    const char *caveats[] = {
        event->lost ? words_format(words, "%s missed", words_plural(words, event->lost, "sample"))
                    : NULL,
        event->estimated ? "estimated, as it took turns with other events" : NULL,
        event->user_only ? "user mode only" : NULL,
        event->halvings ? words_format(words, "thinned to one sample in %s",
                                       words_count(words, UINT64_C(1) << event->halvings))
                        : NULL,
        event->at_tasks && !event->tasks ? "taken as tasks ended" : NULL,
        event->tasks && event->samples <= event->processes ? "too few tasks ended; try F10ms"
                                                           : NULL,
    };
    const char *all = "";
    for (size_t i = 0; event->samples && i < COUNT_OF(caveats); i++)
        if (caveats[i])
            all = words_format(words, "%s%s%s", all, all[0] ? "; " : "", caveats[i]);
    return all;
}

void sampling_print(const struct sheet *sheet)
{
    struct words *words = sheet->words;
    int width = (int)strlen("event");
    FOR_EACH (event, &sheet->study->sampled)
        width = (int)greater((size_t)width, strnlen(event->request, WIDEST_REQUEST));
    if (sheet->study->sampled.count)
        fprintf(sheet->out, "\n%s%13s  %-*s  %s%s\n", sheet->bold, "samples", width, "event",
                "value", sheet->plain);
    FOR_EACH (event, &sheet->study->sampled) {
        const char *caveats = words_caveats(words, event);
        fprintf(sheet->out, "%13s  %-*s  %s%s\n",
                event->samples ? words_count(words, event->samples) : "none", width,
                words_format(words, "%s", event->request), words_outcome(words, event),
                caveats[0] ? words_format(words, " (%s)", caveats) : "");
    }
}

void sampling_verdict(struct words *words, const char *directory, FILE *out)
{
    uint64_t samples = 0;
    const char *missing = "";
    FOR_EACH (event, &words->study->sampled) {
        samples += event->samples;
        if (!event->samples)
            missing =
                words_format(words, "%s%s%s", missing, missing[0] ? ", " : "", event->request);
    }
    if (missing[0])
        fprintf(out, "rubato: Not sampled: %s; the report says why.\n", missing);
    if (samples)
        fprintf(out, "rubato: %s: rubato plot %s\n", words_plural(words, samples, "sample"),
                words_shell(words, directory));
}

static json_t *event_of(const struct sampled_event *event)
{
    return OBJECT(
        {"event", text(event->name)}, {"request", text(event->request)},
        {"socket", whole_if(event->socket >= 0, (uint64_t)event->socket)},
        {"core", whole_if(event->core >= 0, (uint64_t)event->core)},
        {"tasks", whole_if(event->tasks, event->tasks)}, {"period_s", real(event->period_s)},
        {"unit", text(event->unit[0] ? event->unit : NULL)}, {"count", whole(event->samples)},
        {"lost", whole(event->lost)}, {"estimated", whole(event->estimated)},
        {"thinning", whole(UINT64_C(1) << event->halvings)},
        {"user_only", json_boolean(event->user_only)}, {"is_level", json_boolean(event->is_level)},
        {"total", real(event->total)}, {"least", real(event->least)}, {"most", real(event->most)},
        {"unavailable", text(event->refusal)});
}

json_t *sampling_json(const struct study *study)
{
    return MAP(event, &study->sampled, event_of(event));
}
