/* How series look: each has the colour, dots and dashes of its place in the chart. */
#pragma once

#include "chart/ruler.h"

#include <cairo.h>

void ink_series(cairo_t *pen, const struct chart *chart, const struct field *field);

/* A series' look, for the legend, centred on a pixel. */
void ink_swatch(cairo_t *pen, const struct chart *chart, size_t number, double x, double y);

void ink_colour(cairo_t *pen, unsigned rgb);
