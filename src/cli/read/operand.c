#include "cli/read/operand.h"

#include "format/newest.h"

#include <stdlib.h>

void operand_take(const char **directory, const char *argument, struct argp_state *state)
{
    if (*directory)
        argp_error(state, "give one recording");
    *directory = argument;
}

void operand_parse(const struct argp *parser, int argc, char **argv, void *options,
                   const char **directory)
{
    char **rest = command_parse(parser, argc, argv, options);
    if (!rest || !rest[0])
        return;
    if (*directory || rest[1]) {
        command_message("give one recording");
        exit(EXIT_USAGE);
    }
    *directory = rest[0];
}

struct study *operand_open(const char *directory)
{
    struct error error;
    char *newest = directory ? NULL : recording_newest(&error);
    struct study *study =
        directory || newest ? study_open(directory ? directory : newest, &error) : NULL;
    if (!study)
        command_message("%s", error.message);
    free(newest);
    return study;
}
