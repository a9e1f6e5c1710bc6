/*
 * The file in which a tuning keeps what it has measured: a line of JSON for each run, so that an
 * interruption loses at most that run. The campaign only ever learns from these lines.
 */
#pragma once

#include "tuning/campaign.h"

#include <jansson.h>

#define LOGBOOK_FILE "measurements.jsonl"
#define SETTINGS_FILE "tuned.conf"

struct logbook {
    const char *directory;
    struct campaign campaign;
    json_t *survey; /* the first line, or null */
    size_t lines;
    long size; /* of those */
};

/* A logbook that is not there is empty. */
bool logbook_read(struct logbook *logbook, struct error *error);

/* Takes over a line that one of the functions below made. */
bool logbook_add(struct logbook *logbook, json_t *line, struct error *error);
void logbook_free(struct logbook *logbook);

/* `request` is what a resumed tuning must ask again. Each of these takes over its JSON. */
json_t *logbook_survey(json_t *request, const struct campaign *campaign, json_t *regions,
                       json_t *notes);
json_t *logbook_region(const char *name, const char *label, uint64_t passes,
                       uint64_t passes_a_turn);
json_t *logbook_measure(size_t region, point where, struct measure measure);
json_t *logbook_trials(json_t *measures);
json_t *logbook_confirmation(enum variant_kind variant, struct measure measure);
