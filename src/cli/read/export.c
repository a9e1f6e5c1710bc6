/* rubato export: writes a recording in another tool's format. */
#include "base/memory.h"
#include "cli/read/operand.h"
#include "cli/read/whole.h"
#include "format/newest.h"
#include "views/vapro.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TO_KEY = 256
};

/* What a writer is given to write. */
enum shape {
    ONE_FILE,
    DIRECTORY,
};

static const struct format {
    const char *name, *summary;
    export_writer *write;
    enum shape shape;
    enum study_purpose purpose;
} FORMATS[] = {
    {"vapro", "a directory of Vapro's logs", vapro_export, DIRECTORY, STUDY_REPORT},
};

struct request {
    const char *directory, *output;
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
        if (!request->format) {
            char names[128] = "";
            for (size_t i = 0, length = 0; i < COUNT_OF(FORMATS); i++, length = strlen(names))
                snprintf(names + length, sizeof names - length, " %s", FORMATS[i].name);
            argp_error(state, "--to takes one of:%s", names);
        }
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

static char *list_formats(int key, const char *text, void *input)
{
    (void)input;
    if (key != ARGP_KEY_HELP_POST_DOC)
        return text ? memory_copy_text(text) : NULL;
    char *help = memory_copy_text("Formats:\n");
    for (size_t i = 0; i <= COUNT_OF(FORMATS); i++) {
        char *before = help;
        help = i < COUNT_OF(FORMATS)
                   ? memory_format("%s  %-9s %s\n", before, FORMATS[i].name, FORMATS[i].summary)
                   : memory_format("%s\n%s", before, text);
        free(before);
    }
    return help;
}

static const struct argp_option OPTIONS[] = {
    {"to", TO_KEY, "FORMAT", 0, "One of the formats below"},
    {"output", 'o', "PATH", 0, "A new file, or a new or empty directory"},
    {0},
};

static const struct argp PARSER = {
    OPTIONS, parse_option, "[DIR]",
    "Writes the recording in DIR in another tool's format. "
    "Without DIR it reads the newest recording in the current directory.\v"
    "Example:\n"
    "  rubato export app.rubato --to vapro -o logs",
    .help_filter = list_formats};

static bool write_export(void *context, const char *draft, struct error *error)
{
    const struct request *request = context;
    char *directory =
        request->directory ? memory_copy_text(request->directory) : recording_newest(error);
    struct export_order order = {.path = draft};
    order.study = directory ? study_open_for(request->format->purpose, directory, error) : NULL;
    free(directory);
    if (!order.study)
        return false;
    bool done = request->format->write(&order, error);
    study_close(order.study);
    return done;
}

int command_export(int argc, char **argv)
{
    struct request request = {0};
    operand_parse(&PARSER, argc, argv, &request, &request.directory);
    struct whole output = {request.output, request.format->shape == DIRECTORY};
    return whole_write(output, write_export, &request);
}
