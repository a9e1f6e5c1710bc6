/* The rank by time strip of the text report. */
#pragma once

#include "views/words.h"

#include <stdio.h>

void strip_print(struct words *words, size_t width, bool colour, FILE *out);
