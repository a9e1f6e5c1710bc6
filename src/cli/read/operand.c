#include "cli/read/operand.h"

#include "format/newest.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

/* Each process's rows are read into the memory that the last one's left, so it is not given back.
 */
__attribute__((constructor)) static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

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
        directory || newest ? study_open_for(STUDY_VERDICT, directory ? directory : newest, &error)
                            : NULL;
    if (!study)
        command_message("%s", error.message);
    free(newest);
    return study;
}

void operand_parse_all(const struct argp *parser, int argc, char **argv, void *options)
{
    argp_err_exit_status = EXIT_USAGE;
    argp_parse(parser, argc, argv, 0, NULL, options);
}

bool operand_colours(void)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(no_colour && no_colour[0]);
}

double operand_now_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
