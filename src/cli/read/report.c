/* rubato report: says where a recorded run lost time, and why. */
#include "cli/read/operand.h"
#include "cli/read/page_file.h"
#include "views/json.h"
#include "views/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    JSON_KEY = 256,
    HTML_KEY
};

struct report {
    const char *directory, *page;
    bool json, everything;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct report *report = state->input;
    if (key == JSON_KEY)
        report->json = true;
    else if (key == HTML_KEY)
        report->page = argument;
    else if (key == 'a')
        report->everything = true;
    else if (key == ARGP_KEY_ARG)
        operand_take(&report->directory, argument, state);
    else if (key == ARGP_KEY_END && report->page && report->json)
        argp_error(state, "give --html or --json, not both");
    else if (key == ARGP_KEY_END && report->page && !report->page[0])
        argp_error(state, "--html takes the name of a file");
    else if (key == ARGP_KEY_END && report->page && strncmp(report->page, "--", 2) == 0)
        argp_error(state, "--html takes the name of a file, not an option");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"all", 'a', NULL, 0, "List every finding and site, not only the largest"},
    {"html", HTML_KEY, "FILE", 0, "Write an interactive page that works offline"},
    {"json", JSON_KEY, NULL, 0, "Print everything as JSON"},
    {0},
};

static const struct argp PARSER = {
    OPTIONS, parse_option, "[DIR]",
    "Says when the run recorded in DIR lost time, on which rank, in which line, and why. "
    "Without DIR it reads the newest recording in the current directory.\v"
    "Examples:\n"
    "  rubato report app.rubato\n"
    "  rubato report app.rubato --html app.html"};

int command_report(int argc, char **argv)
{
    struct report report = {0};
    operand_parse(&PARSER, argc, argv, &report, &report.directory);
    struct error error;
    if (report.page && !page_file_check(report.page, &error))
        return command_message("%s", error.message);
    struct study *study = operand_open(report.directory);
    if (!study)
        return EXIT_FAILURE;
    bool colour = operand_colours();
    bool done = true;
    if (report.page)
        done = page_file_write(report.page, study, &error);
    else if (report.json)
        json_report(study, stdout);
    else
        text_report(study, (struct text_options){colour, report.everything}, stdout);
    study_close(study);
    return done ? EXIT_SUCCESS : command_message("%s", error.message);
}
