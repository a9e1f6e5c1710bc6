/*
 * Line and scatter charts, as PNG or SVG. The caller owns all that a chart points to. Beyond a few
 * thousand points they are set as pixels, also in SVG, so that millions are quick and stay small.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct chart_point {
    double x, y;
};

enum chart_style {
    CHART_LINE, /* through the points in their order, with dots if they are few */
    CHART_DOTS,
};

/* A point that is not finite, or not positive on a logarithmic axis, is a gap. */
struct chart_series {
    const char *name; /* null keeps it out of the legend */
    const struct chart_point *points;
    size_t count;
    enum chart_style style;
};

enum chart_scale {
    CHART_LINEAR,
    CHART_LOG,
    CHART_LOG_BYTES, /* ticks at powers of two: 4 KiB, 16 KiB */
};

struct chart_axis {
    const char *title;
    enum chart_scale scale;
    bool from_zero; /* a linear axis includes 0 */
};

/* A named vertical line, such as the size of a cache. It is left out if it is beyond the points. */
struct chart_mark {
    const char *name;
    double x;
};

/* Any text may be null. */
struct chart {
    const char *title, *subtitle;
    struct chart_axis x, y;
    const struct chart_series *series;
    size_t series_count;
    const struct chart_mark *marks;
    size_t mark_count;
};

/* Whether the path ends in .png or .svg, for a caller that wants to know before its work. */
bool chart_check_path(const char *path, struct error *error);

/* Writes the format that the path's ending names. Threads may write charts at the same time. */
bool chart_write(const struct chart *chart, const char *path, struct error *error);
