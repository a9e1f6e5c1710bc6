/* The report for a terminal: one screen, with the verdict first. */
#pragma once

#include "analysis/study.h"

#include <stdio.h>

struct text_options {
    bool colour;
    bool everything; /* rather than the largest few of each list */
};

void text_report(const struct study *study, struct text_options options, FILE *out);

/* Three lines for the end of a run, each starting with "rubato: ". */
void text_verdict(const struct study *study, const char *directory, FILE *out);
