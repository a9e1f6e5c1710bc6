/*
 * The tasks of a team at work on one question. Task 0 runs the SQL, and the others know none of
 * it: they fold their share of a table when they are told to.
 */
#pragma once

#include "query/database.h"
#include "query/fold.h"

/* For the other tasks. Returns when they are dismissed. */
void crew_serve(struct database *database);

/*
 * The rest is for task 0. This loads what a statement needs, and has the others make ready to fold;
 * or, if the last statement leaves them nothing to fold, share its analysis.
 */
bool crew_load(struct database *database, unsigned needs, bool is_last, struct error *error);

struct fold *crew_fold(struct database *database, const struct module *module,
                       const struct recipe *recipe);

/* From then on task 0 works alone. It may be called again. */
void crew_dismiss(struct database *database);
