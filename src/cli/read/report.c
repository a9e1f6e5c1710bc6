/* rubato report: says where a recorded run lost time, and why. */
#include "cli/read/operand.h"
#include "views/json.h"
#include "views/text.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    JSON_KEY = 256
};

struct report {
    const char *directory;
    bool json, everything;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct report *report = state->input;
    if (key == JSON_KEY)
        report->json = true;
    else if (key == 'a')
        report->everything = true;
    else if (key == ARGP_KEY_ARG)
        operand_take(&report->directory, argument, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"all", 'a', NULL, 0, "List every finding and site, not only the largest"},
    {"json", JSON_KEY, NULL, 0, "Print everything as JSON"},
    {0},
};

static const struct argp PARSER = {
    OPTIONS, parse_option, "[DIR]",
    "Says when the run recorded in DIR lost time, on which rank, in which line, and why. "
    "Without DIR it reads the newest recording in the current directory.\v"
    "Example:\n"
    "  rubato report app.rubato"};

int command_report(int argc, char **argv)
{
    struct report report = {0};
    operand_parse(&PARSER, argc, argv, &report, &report.directory);
    struct study *study = operand_open(report.directory);
    if (!study)
        return EXIT_FAILURE;
    bool colour = operand_colours();
    if (report.json)
        json_report(study, stdout);
    else
        text_report(study, (struct text_options){colour, report.everything}, stdout);
    study_close(study);
    return EXIT_SUCCESS;
}
