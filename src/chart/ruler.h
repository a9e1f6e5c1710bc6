/* An axis fitted to its values: its range, its ticks, and where a value falls along it. */
#pragma once

#include "chart/chart.h"

#include <math.h>

enum {
    MOST_TICKS = 16
};

struct ruler {
    bool logarithmic;
    double low, high;     /* on a logarithmic axis, logarithms to base 2 */
    double origin, slope; /* in pixels */
    struct tick {
        double value;
        char label[32];
    } ticks[MOST_TICKS];
    size_t tick_count;
};

/* Whether the axis can show the value. The limit keeps the width of any range finite. */
static inline bool axis_shows(const struct chart_axis *axis, double value)
{
    return value < 1e300 && value > (axis->scale == CHART_LINEAR ? -1e300 : 0);
}

/* With `least > most` there are no values, and the range is arbitrary. */
struct ruler ruler_fit(const struct chart_axis *axis, double least, double most);

/* Lays the range between two pixel positions. */
void ruler_stretch(struct ruler *ruler, double low_pixel, double high_pixel);

static inline double ruler_pixel(const struct ruler *ruler, double value)
{
    return ruler->origin + ((ruler->logarithmic ? log2(value) : value) - ruler->low) * ruler->slope;
}

/* The rectangle that holds the points, in pixels. */
struct field {
    int left, top, right, bottom;
    struct ruler x, y;
};

/* Returns false if the point is a gap. */
static inline bool field_locate(const struct field *field, const struct chart *chart,
                                struct chart_point point, struct chart_point *pixel)
{
    if (!axis_shows(&chart->x, point.x) || !axis_shows(&chart->y, point.y))
        return false;
    pixel->x = ruler_pixel(&field->x, point.x);
    pixel->y = ruler_pixel(&field->y, point.y);
    return true;
}
