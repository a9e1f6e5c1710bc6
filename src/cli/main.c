/* Picks the subcommand, and hands it to another program if this one does not have it. */
#include "base/array.h"
#include "base/memory.h"
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct command {
    const char *name, *part, *summary;
    int (*run)(int argc, char **argv);
} COMMANDS[] = {
#define COMMAND(name, program, summary) {#name, PROGRAM_PART #program, summary, command_##name},
#include "cli/commands.def"
#undef COMMAND
};

static void print_usage(FILE *out)
{
    fputs("Usage: rubato COMMAND [OPTION...]\n"
          "Says when a parallel job lost time, on which rank, in which line, and why.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (COMMANDS[i].summary)
            fprintf(out, "  %-9s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\nExample:\n"
          "  rubato run -- mpirun -np 4 ./app\n"
          "  rubato report\n\n"
          "`rubato COMMAND --help` says more.\n",
          out);
}

static void exit_exhausted(void)
{
    fputs("rubato: out of memory\n", stderr);
    _exit(EXIT_FAILURE);
}

static int hand_over(const struct command *command, char **argv)
{
    if (!command_run)
        return command_message("`%s` must be started through `rubato`", argv[1]);
    char *program = command_part(command->part);
    execv(program, argv);
    int status = command_message("cannot run %s: %m", program);
    free(program);
    return status;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("rubato " RUBATO_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (strcmp(argv[1], COMMANDS[i].name) != 0)
            continue;
        if (!COMMANDS[i].run)
            return hand_over(&COMMANDS[i], argv);
        static char name[32];
        snprintf(name, sizeof name, "rubato %s", argv[1]);
        argv[1] = name;
        return COMMANDS[i].run(argc - 1, argv + 1);
    }
    command_message("there is no command `%s`; `rubato --help` lists them", argv[1]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    memory_exhausted = exit_exhausted;
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return command_message("cannot write the output: %m");
    return status;
}
