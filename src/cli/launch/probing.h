/* The options of `rubato run` that choose functions, and the events of regions. */
#pragma once

#include "machine/function_request.h"

#include <argp.h>

/* Sets the variables that the recorder reads. */
extern const struct argp PROBING_PARSER;

/* Says now what the report would say later: a request that is malformed, an event that is unknown.
 */
void probing_forewarn(void);

/* Whether this host knows all the events of a list. */
bool probing_knows_events(const char *names, struct error *error);
