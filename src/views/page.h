/* The report as one HTML file that needs nothing else. Its look and behaviour are in page/. */
#pragma once

#include "analysis/study.h"

#include <stdio.h>

void page_report(const struct study *study, FILE *out);

/* Whether a file that starts with these bytes is such a page. */
bool page_recognise(const char *bytes, size_t size);

enum {
    PAGE_HEAD_SIZE = 256 /* bytes, which are enough to tell */
};
