/* The options --event and --config of `rubato run`, which both become variables. */
#pragma once

#include <argp.h>

extern const struct argp SAMPLING_PARSER;

/*
 * After parsing: sets the variables that the configuration gives and nothing else has, and checks
 * the grammar of the events. `parser` says which keys there are. Exits if either is wrong.
 */
void sampling_settle(const struct argp *parser);

/* Tells the user of keys that were passed over, and of events that this host cannot sample. */
void sampling_forewarn(void);
