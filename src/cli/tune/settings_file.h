/* Writes the files that machine/tuned.h reads. */
#pragma once

#include "tuning/campaign.h"
#include "views/words.h"

/* "2.4 GHz", or "default" for 0. */
const char *words_level(struct words *words, enum knob knob, uint64_t value);

bool settings_write(const char *path, const struct campaign *campaign,
                    const struct variant *variant, struct error *error);

/* With a null plan, one that changes nothing. */
bool settings_write_plan(const char *path, const struct campaign *campaign, const struct plan *plan,
                         struct error *error);
