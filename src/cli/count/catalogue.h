/* What `rubato stat` can say of groups without counting anything. */
#pragma once

#include "metrics/group.h"

/* A line for each group that is offered. */
void catalogue_list(struct shelf shelf, bool as_json);

/* A group's events, formulas and remarks. */
void catalogue_describe(const struct group *group, bool as_json);

/* Appends the groups and events that are near a name that is neither. Returns false. */
bool catalogue_suggest(struct shelf shelf, const char *name, struct error *error);
