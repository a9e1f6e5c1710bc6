/* The columns of time into which every thread's windows are resampled, to be compared. */
#pragma once

#include "base/statistics.h"

struct grid {
    double origin_s; /* at or before the start of the run */
    double width_s;
    size_t columns;
};

/* As fine as the recorder's first windows and in step with them, if memory allows. */
struct grid grid_for(double start_unix_s, double wall_s, size_t rows);

/* Columns from `first` up to `end`. */
struct columns {
    size_t first, end;
};

/* Those that meet an interval; always at least one. */
struct columns grid_columns(const struct grid *grid, struct interval when);

struct interval grid_interval(const struct grid *grid, size_t first, size_t end);

/* The share of an interval that lies in a column. */
double grid_share(const struct grid *grid, size_t column, struct interval when);

/* How many columns make up a time; at least one. */
size_t grid_span(const struct grid *grid, double time_s);

/* The columns within `reach` of those given. */
struct columns grid_around(const struct grid *grid, size_t first, size_t end, size_t reach);
