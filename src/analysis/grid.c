#include "analysis/grid.h"

#include "base/units.h"

#include <math.h>

static const double FINEST_S = 0.05;

/* The recorder's own windows are about this many, and two million cells take 300 MB. */
static const double MOST_COLUMNS = 4096;
static const double MOST_CELLS = 2e6;
static const double FEWEST_COLUMNS = 16;

struct grid grid_for(double start_unix_s, double wall_s, size_t rows)
{
    double most = fmax(FEWEST_COLUMNS, fmin(MOST_COLUMNS, MOST_CELLS / ((double)rows + 1)));
    struct grid grid = {.width_s = FINEST_S};
    while (wall_s / grid.width_s > most)
        grid.width_s *= 2;
    grid.origin_s = -fmod(fabs(start_unix_s), grid.width_s);
    grid.columns = (size_t)((wall_s - grid.origin_s) / grid.width_s) + 1;
    return grid;
}

static size_t column_at(const struct grid *grid, double time_s)
{
    double column = (time_s - grid->origin_s) / grid->width_s;
    return !(column > 0) ? 0 : column < (double)grid->columns ? (size_t)column : grid->columns - 1;
}

struct columns grid_columns(const struct grid *grid, struct interval when)
{
    size_t first = column_at(grid, when.start);
    return (struct columns){first, greater(first, column_at(grid, when.end)) + 1};
}

struct interval grid_interval(const struct grid *grid, size_t first, size_t end)
{
    return (struct interval){grid->origin_s + (double)first * grid->width_s,
                             grid->origin_s + (double)end * grid->width_s};
}

double grid_share(const struct grid *grid, size_t column, struct interval when)
{
    if (when.end <= when.start)
        return 1;
    return interval_overlap(grid_interval(grid, column, column + 1), when) /
           (when.end - when.start);
}

size_t grid_span(const struct grid *grid, double time_s)
{
    return (size_t)fmax(1, fmin(round(time_s / grid->width_s), (double)grid->columns));
}

struct columns grid_around(const struct grid *grid, size_t first, size_t end, size_t reach)
{
    return (struct columns){advance(reach, first), lesser(end + reach, grid->columns)};
}
