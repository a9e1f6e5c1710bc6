/* rubato export: writes a recording in another tool's format. */
#include "base/memory.h"
#include "cli/read/operand.h"
#include "views/vapro.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TO_KEY = 256
};

static const struct format {
    const char *name;
    bool (*write)(const struct study *study, const char *directory, struct error *error);
} FORMATS[] = {{"vapro", vapro_export}};

struct request {
    const char *directory;
    char *output;
    const struct format *format;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == TO_KEY) {
        request->format = NULL;
        for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
            if (!strcasecmp(argument, FORMATS[i].name))
                request->format = &FORMATS[i];
        if (!request->format)
            argp_error(state, "--to takes vapro");
    } else if (key == 'o') {
        request->output = argument;
    } else if (key == ARGP_KEY_ARG) {
        operand_take(&request->directory, argument, state);
    } else if (key == ARGP_KEY_END) {
        if (!request->format || !request->output || !request->output[0])
            argp_error(state, "both --to and -o are needed");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"to", TO_KEY, "FORMAT", 0, "vapro: relative performance of each rank and second"},
    {"output", 'o', "PATH", 0, "The directory to write, which must be new or empty"},
    {0},
};

static const struct argp PARSER = {
    OPTIONS, parse_option, "[DIR]",
    "Writes the recording in DIR in another tool's format. "
    "Without DIR it reads the newest recording in the current directory.\v"
    "Example:\n"
    "  rubato export app.rubato --to vapro -o logs"};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

/* The output appears whole or not at all, and renaming refuses to replace anything in use. */
static bool export_whole(const struct request *request, const struct study *study,
                         struct error *error)
{
    for (size_t length = strlen(request->output); length > 1 && request->output[length - 1] == '/';)
        request->output[--length] = '\0';
    char *draft = memory_format("%s.partial-%d", request->output, getpid());
    if (mkdir(draft, 0777) != 0) {
        error_set(error, "cannot write %s: %m", request->output);
        free(draft);
        return false;
    }
    bool done = request->format->write(study, draft, error);
    if (done && rename(draft, request->output) != 0)
        done = errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR || errno == EBUSY
                   ? error_set(error, "%s already exists; name a new directory", request->output)
                   : error_set(error, "cannot write %s: %m", request->output);
    if (!done)
        nftw(draft, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    free(draft);
    return done;
}

int command_export(int argc, char **argv)
{
    struct request request = {0};
    operand_parse(&PARSER, argc, argv, &request, &request.directory);
    struct study *study = operand_open(request.directory);
    if (!study)
        return EXIT_FAILURE;
    struct error error;
    bool done = export_whole(&request, study, &error);
    study_close(study);
    return done ? EXIT_SUCCESS : command_message("%s", error.message);
}
