/* One run of the program that is being tuned, and what was measured in it. */
#pragma once

#include "analysis/study.h"
#include "tuning/campaign.h"

#include <jansson.h>

#define OUTPUT_FILE "output.log"

struct attempt {
    const char *directory; /* of the tuning */
    char **command;
    ARRAY(char *) functions;
    int signal; /* that ended the last run, or 0 */
};

/* The file of settings that the next run applies. The caller frees it. */
char *attempt_settings_path(const struct attempt *attempt);

/* `trials` is the value of TRIALS_VARIABLE, or null. Returns null unless the program succeeded. */
struct study *attempt_run(struct attempt *attempt, const char *trials, struct error *error);

/* Closes the study, and removes the recording. */
void attempt_end(const struct attempt *attempt, struct study *study);

struct measure attempt_measure(const struct study *study);

/* The regions that are worth tuning, for the logbook, and the most threads that one could have. */
json_t *attempt_regions(const struct study *study, bool for_energy, uint64_t *threads,
                        json_t *notes);

/* For the logbook. */
json_t *attempt_trials(const struct study *study, const struct campaign *campaign,
                       const struct plan *plan);
