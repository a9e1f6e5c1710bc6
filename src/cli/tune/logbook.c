#include "cli/tune/logbook.h"

#include "base/memory.h"
#include "views/json_values.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

json_t *logbook_survey(json_t *request, const struct campaign *campaign, json_t *regions,
                       json_t *notes)
{
    json_t *axes = json_array();
    for (const struct axis *axis = campaign->space.of; axis < campaign->space.of + KNOBS; axis++) {
        json_t *values = json_array();
        for (size_t level = 0; level < axis->count; level++)
            json_array_append_new(values, whole(level ? axis->values[level] : axis->usual));
        json_array_append_new(axes, values);
    }
    return OBJECT({"request", request}, {"objective", whole(campaign->goal.objective)},
                  {"most_slowdown", real(campaign->goal.most_slowdown)},
                  {"sweeps", json_boolean(campaign->goal.sweeps)},
                  {"is_whole", json_boolean(campaign->is_whole)}, {"axes", axes},
                  {"regions", regions}, {"notes", notes});
}

json_t *logbook_region(const char *name, const char *label, uint64_t passes, uint64_t passes_a_turn)
{
    return json_pack("[oooo]", text(name), text(label), whole(passes), whole(passes_a_turn));
}

json_t *logbook_measure(size_t region, point where, struct measure measure)
{
    return json_pack("[ooooo]", whole(region), whole(where), real(measure.time_s),
                     real(measure.energy_j), real(measure.switch_s));
}

json_t *logbook_trials(json_t *measures)
{
    return OBJECT({"trials", measures});
}

json_t *logbook_confirmation(enum variant_kind variant, struct measure measure)
{
    return OBJECT({"whole", logbook_measure(variant, DEFAULT_POINT, measure)});
}

static bool learn_survey(struct logbook *logbook, json_t *line)
{
    struct campaign *campaign = &logbook->campaign;
    int objective, sweeps, is_whole;
    json_t *axes, *regions, *each;
    if (json_unpack(line, "{si sF sb sb so so}", "objective", &objective, "most_slowdown",
                    &campaign->goal.most_slowdown, "sweeps", &sweeps, "is_whole", &is_whole, "axes",
                    &axes, "regions", &regions) ||
        objective < 0 || objective >= OBJECTIVES || json_array_size(regions) - 1 >= MOST_REGIONS)
        return false;
    campaign->goal.objective = (enum objective)objective;
    campaign->goal.sweeps = sweeps;
    campaign->is_whole = is_whole;
    size_t i;
    for (enum knob knob = 0; knob < KNOBS; knob++) {
        struct axis *axis = &campaign->space.of[knob];
        *axis = (struct axis){1};
        json_array_foreach(json_array_get(axes, knob), i, each)
        {
            axis->usual = i ? axis->usual : (uint64_t)json_integer_value(each);
            axis_add(axis, (uint64_t)json_integer_value(each));
        }
    }
    json_array_foreach(regions, i, each)
    {
        const char *name, *label;
        json_int_t passes, passes_a_turn;
        if (json_unpack(each, "[ssII]", &name, &label, &passes, &passes_a_turn) ||
            passes_a_turn < 1)
            return false;
        *ARRAY_ADD(&campaign->regions) =
            (struct tunable){memory_copy_text(name), memory_copy_text(label), (uint64_t)passes,
                             (uint64_t)passes_a_turn};
    }
    logbook->survey = json_incref(line);
    return true;
}

static bool read_measure(json_t *row, size_t limit, size_t *number, point *where,
                         struct measure *measure)
{
    json_int_t first, second;
    json_t *energy;
    if (json_unpack(row, "[IIFoF]", &first, &second, &measure->time_s, &energy, &measure->switch_s))
        return false;
    measure->energy_j = json_is_number(energy) ? json_number_value(energy) : NAN;
    *number = (size_t)first;
    *where = (point)second;
    return *number < limit;
}

static bool learn(struct logbook *logbook, json_t *line)
{
    struct campaign *campaign = &logbook->campaign;
    json_t *trials = json_object_get(line, "trials"), *row;
    struct measure measure;
    size_t number, i;
    point where;
    if (!logbook->survey)
        return learn_survey(logbook, line);
    if (!trials) {
        bool is_read =
            read_measure(json_object_get(line, "whole"), VARIANTS, &number, &where, &measure);
        if (is_read)
            *ARRAY_ADD(&campaign->confirmations[number]) = measure;
        return is_read;
    }
    campaign_count_run(campaign);
    json_array_foreach(trials, i, row)
    {
        if (!read_measure(row, campaign->regions.count, &number, &where, &measure))
            return false;
        for (enum knob knob = 0; knob < KNOBS; knob++)
            if (point_level(where, knob) >= campaign->space.of[knob].count)
                return false;
        tunable_add(&campaign->regions.items[number], where, measure);
    }
    return true;
}

/* A last line without its end was cut short by an interruption. */
bool logbook_read(struct logbook *logbook, struct error *error)
{
    char *path = memory_format("%s/" LOGBOOK_FILE, logbook->directory), *bytes = NULL;
    FILE *file = fopen(path, "re");
    bool done = file || errno == ENOENT || error_set(error, "cannot read %s: %m", path);
    size_t capacity = 0;
    for (ssize_t length; file && done && (length = getline(&bytes, &capacity, file)) > 0 &&
                         bytes[length - 1] == '\n';) {
        json_t *line = json_loads(bytes, 0, NULL);
        logbook->lines++;
        logbook->size += length;
        done =
            learn(logbook, line) ||
            error_set(error, "%s:%zu: this is not what `rubato tune` wrote", path, logbook->lines);
        json_decref(line);
    }
    if (file)
        fclose(file);
    free(bytes);
    free(path);
    return done;
}

bool logbook_add(struct logbook *logbook, json_t *line, struct error *error)
{
    char *path = memory_format("%s/" LOGBOOK_FILE, logbook->directory);
    FILE *file = fopen(path, "ae");
    bool done = file && ftruncate(fileno(file), logbook->size) == 0 &&
                json_dumpf(line, file, JSON_COMPACT | JSON_REAL_PRECISION(15)) == 0 &&
                fputc('\n', file) != EOF && fflush(file) == 0;
    if (done)
        logbook->size = lseek(fileno(file), 0, SEEK_END);
    if (!file || fclose(file) != 0 || !done)
        done = error_set(error, "cannot write %s: %m", path);
    logbook->lines++;
    done = done &&
           (learn(logbook, line) || error_set(error, "the run gave figures that make no sense"));
    json_decref(line);
    free(path);
    return done;
}

void logbook_free(struct logbook *logbook)
{
    campaign_free(&logbook->campaign);
    json_decref(logbook->survey);
}
