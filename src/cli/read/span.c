/* rubato span: says what limits the parallelism of a task program, and what would raise it. */
#include "views/span.h"
#include "base/memory.h"
#include "cli/read/operand.h"
#include "machine/near_names.h"
#include "views/json_values.h"

#include <string.h>

/* More than any machine has cores, and small enough to keep every sum exact. */
static const double GREATEST = 1e9;

enum {
    JSON_KEY = 256,
    WHAT_IF_KEY,
    TARGET_KEY,
    FACTOR_KEY,
    CORES_KEY,
    RANK_KEY,
};

struct change_asked {
    const char *name;
    double factor; /* 0 for that of --factor */
};

struct options {
    const char *directory;
    bool json, everything;
    int64_t rank;
    struct span_request request;
    ARRAY(struct change_asked) changes;
    number_list cores;
};

/* NaN unless the text is a number within the limits and nothing else. */
static double number_in(const char *text, double least)
{
    char *end;
    double number = strtod(text, &end);
    return end != text && !end[strspn(end, " ")] && number >= least && number <= GREATEST ? number
                                                                                          : NAN;
}

static double need_number(const char *text, double least, bool is_whole, const char *option,
                          struct argp_state *state)
{
    double number = number_in(text, least);
    if (isnan(number) || (is_whole && number != floor(number)))
        argp_error(state, "%s takes a %snumber from %g to %.0f", option, is_whole ? "whole " : "",
                   least, GREATEST);
    return number;
}

static void parse_change(struct options *options, char *argument, struct argp_state *state)
{
    char *equals = strrchr(argument, '=');
    double factor =
        equals ? need_number(equals + 1, 1, false, "the FACTOR of --what-if", state) : 0;
    if (equals)
        *equals = '\0';
    *ARRAY_ADD(&options->changes) = (struct change_asked){argument, factor};
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;
    if (key == JSON_KEY)
        options->json = true;
    else if (key == 'a')
        options->everything = true;
    else if (key == WHAT_IF_KEY)
        parse_change(options, argument, state);
    else if (key == TARGET_KEY)
        options->request.target = need_number(argument, 1, false, "--target", state);
    else if (key == FACTOR_KEY)
        options->request.factor = need_number(argument, 1.1, false, "--factor", state);
    else if (key == RANK_KEY)
        options->rank = (int64_t)need_number(argument, 0, true, "--rank", state);
    else if (key == CORES_KEY)
        for (const char *count; (count = strsep(&argument, ","));)
            *ARRAY_ADD(&options->cores) = (size_t)need_number(count, 1, true, "--cores", state);
    else if (key == ARGP_KEY_ARG)
        operand_take(&options->directory, argument, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"what-if", WHAT_IF_KEY, "PART=FACTOR", 0,
     "Give the parallelism if PART were FACTOR times as parallel. PART is FILE:LINE, a probed "
     "function, a region, or `serial`. Repeat it to change several together"},
    {"target", TARGET_KEY, "PARALLELISM", 0, "Find a small set of parts that reaches it"},
    {"factor", FACTOR_KEY, "FACTOR", 0,
     "How much more parallel a part can be made, for the ranking and --target (default: 8)"},
    {"cores", CORES_KEY, "LIST", 0, "Bound the speed-up on so many cores, as in 48,192"},
    {"rank", RANK_KEY, "RANK", 0, "Look at this rank (default: the process with most tasks)"},
    {"all", 'a', NULL, 0, "List every part, not only the most critical"},
    {"json", JSON_KEY, NULL, 0, "Print everything as JSON"},
    {0},
};

static const struct argp PARSER = {
    OPTIONS, parse_option, "[DIR]",
    "Gives the work, span and parallelism of a program that was recorded with --tasks, the code on "
    "its critical path, and what making that code more parallel would gain.\v"
    "Examples:\n"
    "  rubato run --tasks -- ./app\n"
    "  rubato span\n"
    "  rubato span --what-if sort.c:41=8 --what-if merge=4\n"
    "  rubato span --target 64"};

/* A file may be given with any number of its directories. */
static bool is_named(struct words *words, const struct task_part *part, const char *name)
{
    if (!strcasecmp(name, span_part_name(words, part)))
        return true;
    if (!part->location.line)
        return part->kind != PART_SITE && !strcmp(name, part->name);
    const char *place =
        words_format(words, "/%s:%zu", part->location.file, (size_t)part->location.line);
    name += strncmp(name, "./", 2) ? 0 : 2;
    size_t skipped = advance(strlen(name), strlen(place));
    return skipped && place[skipped - 1] == '/' && !strcmp(place + skipped, name);
}

/* In the file that was named, the nearest are so by their lines and not by their spelling. */
static void suggest(struct words *words, const struct task_history *history, const char *name,
                    struct error *error)
{
    const char *file = text_basename(name), *colon = strrchr(file, ':');
    struct near_names near = {file};
    double line = colon ? number_in(colon + 1, 0) : NAN, passed = -1;
    while (near.count < NEAR_NAMES && !isnan(line)) {
        const struct task_part *nearest = NULL;
        double least = INFINITY;
        FOR_EACH (part, &history->parts) {
            double distance = fabs((double)part->location.line - line - 0.25); /* so none tie */
            if (part->location.line && distance > passed && distance < least &&
                !strncmp(span_part_name(words, part), file, (size_t)(colon + 1 - file)))
                nearest = part, least = distance;
        }
        if (!nearest)
            break;
        snprintf(near.names[near.count++], NEAR_NAME_SIZE, "%s", span_part_name(words, nearest));
        passed = least;
    }
    if (!near.count)
        FOR_EACH (part, &history->parts)
            near_names_consider(&near, span_part_name(words, part));
    for (size_t i = 0; !near.count && i < lesser(history->parts.count, NEAR_NAMES); i++)
        snprintf(near.names[i], NEAR_NAME_SIZE, "%s",
                 span_part_name(words, &history->parts.items[history->parts.count - 1 - i]));
    near.count = near.count ? near.count : (unsigned)lesser(history->parts.count, NEAR_NAMES);
    error_set(error, "no spawn site, probed function or region is called `%s`", name);
    near_names_suggest(&near, error);
}

static bool find_factors(struct words *words, const struct options *options,
                         const struct task_history *history, double *factors, struct error *error)
{
    for (size_t part = 0; part < history->parts.count; part++)
        factors[part] = 1;
    FOR_EACH (change, &options->changes) {
        bool found = false;
        for (size_t part = 0; part < history->parts.count; part++)
            if (is_named(words, &history->parts.items[part], change->name)) {
                factors[part] = change->factor > 0 ? change->factor : options->request.factor;
                found = true;
            }
        if (!found) {
            suggest(words, history, change->name, error);
            return false;
        }
    }
    return true;
}

static void print(struct words *words, const struct options *options, const struct span *span)
{
    struct sheet sheet =
        sheet_for(words, (struct text_options){operand_colours(), options->everything}, stdout);
    if (options->json)
        json_print(span_json(words, span, &options->cores), stdout);
    else
        span_text(&sheet, span, &options->cores);
}

static bool analyse(const struct study *study, struct options *options, struct error *error)
{
    struct task_history history;
    if (!task_history_read(study, options->rank, &history, error))
        return false;
    struct words words = {study};
    double *factors = memory_zeroed(history.parts.count, sizeof *factors);
    bool is_known = find_factors(&words, options, &history, factors, error);
    if (is_known) {
        options->request.factors = options->changes.count ? factors : NULL;
        struct span span = span_find(&history, options->request);
        print(&words, options, &span);
        span_free(&span);
    }
    free(factors);
    words_free(&words);
    task_history_free(&history);
    return is_known;
}

int command_span(int argc, char **argv)
{
    struct options options = {.rank = BUSIEST_RANK, .request.factor = USUAL_FACTOR};
    operand_parse(&PARSER, argc, argv, &options, &options.directory);
    if (!options.cores.count)
        options.cores = span_usual_cores();
    struct error error;
    struct study *study = operand_open(options.directory);
    int status = !study                             ? EXIT_FAILURE
                 : analyse(study, &options, &error) ? EXIT_SUCCESS
                                                    : command_message("%s", error.message);
    study_close(study);
    free(options.changes.items);
    free(options.cores.items);
    return status;
}
