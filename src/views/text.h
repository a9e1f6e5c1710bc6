/* The report for a terminal: one screen, with the verdict first. */
#pragma once

#include "views/sheet.h"

void text_report(const struct study *study, struct text_options options, FILE *out);

void text_finding(const struct sheet *sheet, size_t number, const struct finding *finding);

/* Three lines for the end of a run, each starting with "rubato: ". */
void text_verdict(const struct study *study, const char *directory, FILE *out);
