/* rubato watch: a live view of a running job. */
#include "base/memory.h"
#include "cli/read/operand.h"
#include "cli/read/screen.h"
#include "format/newest.h"
#include "views/live.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    JSON_KEY = 256,
    ONCE_KEY,
    WIDEST = 120,
};

/* A large recording is read less often, so that watching takes a quarter of a CPU at most. */
static const double SHORTEST_PAUSE_S = 0.4;
static const double PAUSE_A_READING = 3;

struct watch {
    const char *directory;
    bool json, once, everything;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct watch *watch = state->input;
    if (key == JSON_KEY)
        watch->json = true;
    else if (key == ONCE_KEY)
        watch->once = true;
    else if (key == 'a')
        watch->everything = true;
    else if (key == ARGP_KEY_ARG)
        operand_take(&watch->directory, argument, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"all", 'a', NULL, 0, "List every place that ranks are at"},
    {"once", ONCE_KEY, NULL, 0, "Print the view and exit, as when the output is no terminal"},
    {"json", JSON_KEY, NULL, 0, "Print it once, as JSON"},
    {0},
};

static const struct argp PARSER = {
    OPTIONS, parse_option, "[DIR]",
    "Shows the job that is being recorded in DIR: findings as they happen and, in a hang, the "
    "ranks "
    "that have not arrived. Without DIR it takes the newest recording in the current directory.\v"
    "Example:\n"
    "  rubato watch app.rubato"};

static char *render(const struct watch *watch, const struct study *study)
{
    char *text = NULL;
    size_t size;
    FILE *out = memory_stream(&text, &size);
    struct text_options options = {operand_colours(), watch->everything,
                                   (size_t)fmin((double)screen_width() - 1, WIDEST)};
    live_text(study, operand_now_s(CLOCK_REALTIME), options, out);
    fclose(out);
    return text;
}

static bool has_ended(const struct study *study)
{
    return study_state(study, operand_now_s(CLOCK_REALTIME)) == RUN_ENDED;
}

/* Gives the last study, which is null if the recording could no longer be read. */
static struct study *follow(const struct watch *watch, struct study *study, struct error *error)
{
    for (double reading_s = 0; study;) {
        char *text = render(watch, study);
        bool stays = screen_show(text, fmax(SHORTEST_PAUSE_S, PAUSE_A_READING * reading_s));
        free(text);
        double start_s = operand_now_s(CLOCK_MONOTONIC);
        if (!stays || has_ended(study))
            break;
        study_close(study);
        study = study_open_for(STUDY_LIVE, watch->directory, error);
        reading_s = operand_now_s(CLOCK_MONOTONIC) - start_s;
    }
    return study;
}

int command_watch(int argc, char **argv)
{
    struct watch watch = {0};
    operand_parse(&PARSER, argc, argv, &watch, &watch.directory);
    struct error error;
    char *newest = watch.directory ? NULL : recording_newest(&error);
    watch.directory = newest ? newest : watch.directory;
    struct study *study =
        watch.directory ? study_open_for(STUDY_LIVE, watch.directory, &error) : NULL;

    bool interactive = !watch.once && !watch.json && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    if (study && interactive && !has_ended(study) && screen_open()) {
        study = follow(&watch, study, &error);
        screen_close();
    }
    free(newest);
    if (!study)
        return command_message("%s", error.message);
    double now_s = operand_now_s(CLOCK_REALTIME);
    if (watch.json)
        live_json(study, now_s, stdout);
    else
        live_text(study, now_s, (struct text_options){operand_colours(), watch.everything}, stdout);
    study_close(study);
    return EXIT_SUCCESS;
}
