/* The waits and the critical path of a trace, in the report's text, its JSON and its page. */
#pragma once

#include "views/json_values.h"
#include "views/sheet.h"

void waits_print(const struct sheet *sheet);

/* Null without a trace. */
json_t *json_trace(struct words *words);

/* The page's picture of the trace; null if there is nothing to draw. */
json_t *page_timeline(const struct study *study);
