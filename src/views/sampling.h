/* Sampled counters in the report: as text, as JSON, and as the plots of the page. */
#pragma once

#include "analysis/sample_series.h"
#include "views/sheet.h"

#include <jansson.h>

/* These print nothing for a run without events. */
void sampling_print(const struct sheet *sheet);
void sampling_verdict(struct words *words, const char *directory, FILE *out);

json_t *sampling_json(const struct study *study);

/* Null for a run without events. Its size follows the number of events, and not of samples. */
json_t *sampling_page(struct words *words);

/* "S0:C3:F10ms" */
const char *words_series(struct words *words, const struct sample_series *series);

/* What the values of an event are: "count", "J a second". */
const char *words_measure(struct words *words, const struct sampled_event *event, bool rates);

/* What a reader must know of an event's samples, or "". */
const char *words_caveats(struct words *words, const struct sampled_event *event);

/* "12,345 in all", "3 to 17", or "unavailable". */
const char *words_outcome(struct words *words, const struct sampled_event *event);
