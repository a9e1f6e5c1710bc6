/* The DIR operand of the subcommands that read a recording. */
#pragma once

#include "analysis/study.h"
#include "cli/command.h"

#include <time.h>

/* For an argp parser's ARGP_KEY_ARG. */
void operand_take(const char **directory, const char *argument, struct argp_state *state);

/* Parses the command line, where the operand may also follow `--`. */
void operand_parse(const struct argp *parser, int argc, char **argv, void *options,
                   const char **directory);

/* The newest recording here if `directory` is null. Returns null, having said why. */
struct study *operand_open(const char *directory);

/* For a subcommand with several operands, which may also follow a `--`. */
void operand_parse_all(const struct argp *parser, int argc, char **argv, void *options);

/* Whether standard output is a terminal that wants colour. */
bool operand_colours(void);

double operand_now_s(clockid_t clock);
