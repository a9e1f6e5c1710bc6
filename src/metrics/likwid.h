/* LIKWID's names for events and counters, which its users have in their group files and scripts. */
#pragma once

#include "metrics/group.h"

/* Resolves an event under its own name, or as LIKWID means it. The error is a reason. */
bool likwid_find(struct group_event *event, struct named_event *resolved, struct error *error);

/* In "INSTR_RETIRED_ANY:FIXC0", the colon before the counter. Null if there is no counter. */
char *likwid_counter_mark(char *text);
