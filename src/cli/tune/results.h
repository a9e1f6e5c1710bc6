/* The report of a tuning. Its text and its page both show the JSON. */
#pragma once

#include "cli/tune/logbook.h"
#include "views/sheet.h"

json_t *results_json(const struct logbook *logbook, const struct outcome *outcome);
void results_print(json_t *report, struct text_options options, FILE *out);
