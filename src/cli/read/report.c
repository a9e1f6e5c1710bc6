/* rubato report: says where a recorded run lost time, and why. */
#include "cli/progress_bar.h"
#include "cli/read/operand.h"
#include "cli/read/page_file.h"
#include "format/newest.h"
#include "machine/launcher.h"
#include "machine/mpi_team.h"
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
    "Without DIR it reads the newest recording in the current directory. "
    "Under mpirun or srun, the tasks share the hosts' files and the first one prints.\v"
    "Examples:\n"
    "  rubato report app.rubato\n"
    "  rubato report app.rubato --html app.html\n"
    "  mpirun -np 8 rubato report app.rubato"};

/* Task 0 alone looks for the newest recording, and checks the page's file before the long work. */
static struct study *begin_study(const struct report *report, const struct team *team,
                                 struct error *error)
{
    char *newest = NULL;
    bool ready = team->rank || ((!report->page || page_file_check(report->page, error)) &&
                                (report->directory || (newest = recording_newest(error))));
    if (!team_agree(team, ready, error))
        return NULL;
    struct parcel name = {0};
    parcel_put_text(&name, newest ? newest : report->directory);
    team_broadcast(team, 0, &name);
    struct study *study =
        study_begin(team, team->rank ? STUDY_SURVEY : STUDY_REPORT, parcel_take_text(&name), error);
    parcel_free(&name);
    free(newest);
    return study;
}

static bool show(const struct report *report, const struct study *study, struct error *error)
{
    /* Open MPI gives its tasks a terminal, wherever their output goes on to. */
    uint64_t rank;
    bool colour = operand_colours() && !launcher_rank(&rank);
    if (report->page)
        return page_file_write(report->page, page_of_report(study), error);
    if (report->json)
        json_report(study, stdout);
    else
        text_report(study, (struct text_options){colour, report->everything}, stdout);
    return true;
}

int command_report(int argc, char **argv)
{
    struct report report = {0};
    operand_parse(&PARSER, argc, argv, &report, &report.directory);
    struct error error;
    const struct team *team = mpi_team_join(&error);
    if (!team)
        return EXIT_SUCCESS;
    if (error.message[0])
        command_message("one task does all the work: %s", error.message);
    if (!team->rank)
        progress_bar_enable();

    struct study *study = begin_study(&report, team, &error);
    if (study)
        study_complete(study);
    bool done = team->rank || (study && show(&report, study, &error));
    int status = done ? EXIT_SUCCESS : command_message("%s", error.message);
    study_close(study);
    mpi_team_leave(team);
    return status;
}
