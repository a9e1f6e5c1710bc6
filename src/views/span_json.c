#include "views/span.h"

#include "views/json_values.h"

const struct caveat_row CAVEAT_ROWS[CAVEAT_KINDS] = {
#define CAVEAT(constant, name, is_unsupported, words) {name, words, is_unsupported},
#include "format/task_caveats.def"
#undef CAVEAT
};

const char *span_part_name(struct words *words, const struct task_part *part)
{
    struct location place = part->location;
    place.function = NULL; /* one function may hold several sites */
    return part->kind == PART_SITE
               ? words_place(words, &(struct site){part->name, CALL_THREAD_MARK, .location = place})
               : words_format(words, "%s", part->name);
}

bool span_is_doubtful(const struct span *span)
{
    FOR_EACH (part, &span->order)
        for (size_t kind = 0; kind < CAVEAT_KINDS; kind++)
            if (span->parts[*part].caveats >> kind & 1 && CAVEAT_ROWS[kind].is_unsupported)
                return true;
    return false;
}

number_list span_usual_cores(void)
{
    number_list cores = {0};
    for (size_t count = 2; count <= 256; count *= 2)
        *ARRAY_ADD(&cores) = count;
    return cores;
}

static json_t *name_of(struct words *words, const struct span *span, size_t part)
{
    return text(span_part_name(words, &span->history->parts.items[part]));
}

static json_t *json_part(struct words *words, const struct span *span, size_t number)
{
    const struct task_part *part = &span->history->parts.items[number];
    const struct part_figures *figures = &span->parts[number];
    const struct location *at = &part->location;
    const char *kind = part->kind == PART_FUNCTION ? "function"
                       : part->kind == PART_REGION ? "region"
                                                   : part->name;
    json_t *json = OBJECT({"name", name_of(words, span, number)}, {"kind", text(kind)},
                          {"work_s", real(figures->work_s)}, {"span_s", real(figures->span_s)},
                          {"parallelism", real(figures->work_s / figures->span_s)},
                          {"critical_share", real(figures->critical_s / span->span_s)});
    if (number >= span->history->first_zone)
        return json;
    return EXTEND(json, {"function", text(at->function)}, {"file", text(at->file)},
                  {"line", whole_if(at->line, at->line)}, {"module", text(at->module)},
                  {"tasks", whole(figures->tasks)}, {"small_tasks", whole(figures->small_tasks)},
                  {"too_fine", json_boolean(span_is_too_fine(figures))});
}

static json_t *json_parts(struct words *words, const struct span *span, bool zones)
{
    json_t *list = json_array();
    FOR_EACH (part, &span->order)
        if ((*part >= span->history->first_zone) == zones)
            json_array_append_new(list, json_part(words, span, *part));
    return list;
}

static json_t *json_caveats(struct words *words, const struct span *span)
{
    json_t *list = json_array();
    for (size_t kind = 0; kind < CAVEAT_KINDS; kind++) {
        const struct caveat_row *row = &CAVEAT_ROWS[kind];
        json_t *sites = NULL;
        FOR_EACH (part, &span->order) {
            if (!(span->parts[*part].caveats >> kind & 1))
                continue;
            if (!sites)
                json_array_append_new(
                    list, OBJECT({"kind", text(row->name)},
                                 {"unsupported", json_boolean(row->is_unsupported)},
                                 {"message", text(row->words)}, {"sites", sites = json_array()}));
            if (*part)
                json_array_append_new(sites, name_of(words, span, *part));
        }
    }
    return list;
}

static json_t *json_candidate(struct words *words, const struct span *span,
                              const struct candidate_part *candidate)
{
    json_t *curve = json_array();
    for (size_t point = 0; point < CURVE_POINTS; point++)
        json_array_append_new(curve, OBJECT({"factor", real(CURVE_FACTORS[point])},
                                            {"parallelism", real(candidate->parallelisms[point])}));
    return OBJECT({"name", name_of(words, span, candidate->part)},
                  {"factor", real(span->request.factor)},
                  {"parallelism", real(candidate->parallelism)}, {"curve", curve});
}

static json_t *json_what_if(struct words *words, const struct span *span,
                            const struct what_if *what_if)
{
    if (!what_if->factors)
        return json_null();
    json_t *changes = json_array();
    FOR_EACH (part, &span->order)
        if (what_if->factors[*part] != 1)
            json_array_append_new(changes, OBJECT({"name", name_of(words, span, *part)},
                                                  {"factor", real(what_if->factors[*part])}));
    return OBJECT({"parallelism", real(what_if->parallelism)}, {"span_s", real(what_if->span_s)},
                  {"changes", changes});
}

static json_t *json_speed_up(const struct span *span, size_t cores)
{
    struct speed_up bounds = span_speed_up(span, cores);
    return OBJECT({"cores", whole(cores)}, {"least", real(bounds.least)},
                  {"most", real(bounds.most)});
}

json_t *span_json(struct words *words, const struct span *span, const number_list *cores)
{
    const struct study *study = words->study;
    size_t rank = span->history->rank;
    json_t *target = json_what_if(words, span, &span->plan);
    if (span->plan.factors)
        EXTEND(target, {"wanted", real(span->request.target)},
               {"reached", json_boolean(span->plan.parallelism >= span->request.target)});
    return OBJECT(
        {"work_s", real(span->work_s)}, {"span_s", real(span->span_s)},
        {"parallelism", real(span->parallelism)}, {"tasks", whole(span->tasks)},
        {"measure", text(work_measure_name(span->history->measure))},
        {"rank", rank < study->ranks.count ? whole(study->ranks.items[rank].number) : json_null()},
        {"supported", json_boolean(!span_is_doubtful(span))},
        {"caveats", json_caveats(words, span)}, {"sites", json_parts(words, span, false)},
        {"zones", json_parts(words, span, true)},
        {"speed_ups", MAP(count, cores, json_speed_up(span, *count))},
        {"candidates", MAP(candidate, &span->candidates, json_candidate(words, span, candidate))},
        {"what_if", json_what_if(words, span, &span->asked)}, {"target", target});
}

json_t *span_page(struct words *words)
{
    struct task_history history;
    struct error error;
    if (!study_has_tasks(words->study))
        return json_null();
    if (!task_history_read(words->study, BUSIEST_RANK, &history, &error))
        return OBJECT({"unavailable", text(error.message)});
    struct span span = span_find(&history, (struct span_request){.factor = USUAL_FACTOR});
    number_list cores = span_usual_cores();
    json_t *json = span_json(words, &span, &cores);
    free(cores.items);
    span_free(&span);
    task_history_free(&history);
    return json;
}
