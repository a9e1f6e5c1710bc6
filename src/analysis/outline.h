/* The part of the state transition graph that matters most, in the order in which it runs. */
#pragma once

#include "analysis/study.h"

struct outline {
    number_list sites;        /* each is followed by its usual successor, where that is new */
    number_list computations; /* all those between them, largest first */
    double whole_s;           /* the time in all the study's sites and computations */
    double shown_s;           /* the time in these */
};

struct outline outline_trace(const struct study *study, size_t most_sites);
void outline_free(struct outline *outline);
