/* Vapro's logs of single executions, grouped by the edges of a rank's state transition graph. */
#pragma once

#include "views/export.h"

/* `pieces` are those of one rank, `names` those of all sites, and `paths` log0 and log1. */
bool vapro_write_events(const struct export_order *order, const piece_list *pieces,
                        const uint64_t *names, char *const *paths, struct error *error);
