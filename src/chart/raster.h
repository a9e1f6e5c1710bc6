/* Points set straight into pixels, for charts with too many of them to draw as shapes. */
#pragma once

#include "chart/ruler.h"

#include <cairo.h>

/* Draws all series as one image. Series n has colour n modulo `colour_count`. */
void raster_draw(cairo_t *pen, const struct chart *chart, const struct field *field,
                 const unsigned *colours, size_t colour_count);
