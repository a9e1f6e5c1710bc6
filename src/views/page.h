/* The report as one HTML file that needs nothing else. Its look and behaviour are in page/. */
#pragma once

#include "analysis/study.h"

#include <jansson.h>
#include <stdio.h>

struct page_contents {
    json_t *data;
    char *text; /* for those who read it without its script */
};

struct page_contents page_of_report(const struct study *study);

/* Takes over the contents. */
void page_write(struct page_contents contents, FILE *out);

/* Whether a file that starts with these bytes is such a page. */
bool page_recognise(const char *bytes, size_t size);

enum {
    PAGE_HEAD_SIZE = 256 /* bytes, which are enough to tell */
};
