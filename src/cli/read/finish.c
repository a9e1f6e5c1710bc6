/* rubato finish: at the end of a run, stores names in the recording and prints the verdict. */
#include "analysis/trace.h"
#include "cli/read/operand.h"
#include "views/text.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Under a launcher rank 0 may end first. The others are usually milliseconds behind. */
static const double PATIENCE_S = 1;

struct finish {
    const char *directory;
    bool quiet;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct finish *finish = state->input;
    if (key == 'q')
        finish->quiet = true;
    else if (key == ARGP_KEY_ARG)
        operand_take(&finish->directory, argument, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option OPTIONS[] = {{"quiet", 'q', NULL, 0, "Print no verdict"}, {0}};

static const struct argp PARSER = {OPTIONS, parse_option, "[DIR]",
                                   "Stores names and lines in a recording, and prints the verdict. "
                                   "`rubato run` does this by itself."};

static const char *relative(const char *path)
{
    char *here = getcwd(NULL, 0);
    size_t length = here ? strlen(here) : 0;
    bool below = length && !strncmp(path, here, length) && path[length] == '/';
    free(here);
    return below ? path + length + 1 : path;
}

/* To open a trace is to correct its clocks and store that. A large one is left to the first report.
 */
static void store_corrections(struct study *study)
{
    static const uint64_t MOST_CALLS = 20000000; /* a few seconds of the job's allocation */
    uint64_t calls = 0;
    FOR_EACH (call, &study->calls)
        calls += call->count;
    if (calls <= MOST_CALLS)
        trace_close(trace_open(study, &(struct error){0}));
}

int command_finish(int argc, char **argv)
{
    struct finish finish = {0};
    operand_parse(&PARSER, argc, argv, &finish, &finish.directory);
    double deadline_s = operand_now_s(CLOCK_MONOTONIC) + PATIENCE_S;
    struct study *study = operand_open(finish.directory);
    for (useconds_t pause = 5000;
         study && study->uses_mpi && study->unfinished.count && !study->signal &&
         !study->exit_status && operand_now_s(CLOCK_MONOTONIC) < deadline_s;
         pause *= 2) {
        usleep(pause);
        study_close(study);
        study = operand_open(finish.directory);
    }
    if (!study)
        return EXIT_FAILURE;
    if (!finish.quiet)
        text_verdict(study, relative(study->directory), stderr);
    store_corrections(study);
    study_close(study);
    return EXIT_SUCCESS;
}
