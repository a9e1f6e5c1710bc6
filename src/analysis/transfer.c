/* The same bytes in more time: slow files and a slow network. */
#include "analysis/workings.h"

#include <math.h>

/* Storage and networks vary more than processors, so it takes more to call them slow. */
static const double SLOW_IO = 2;
static const double SLOW_NETWORK = 1.5;
static const double SMOOTHING_S = 0.15; /* on either side */

/* The part of the time that every rank must be losing to its messages. */
static const double NETWORK_SHARE = 0.1;

/* Slower computation anywhere makes late senders, whose messages prove nothing. */
static const double ON_TIME = 0.75;

static struct comparison sum_near(const struct grid *grid, const struct track *track, size_t column,
                                  size_t offset, double *span_s)
{
    struct columns near = grid_around(grid, column, column + 1, grid_span(grid, SMOOTHING_S));
    struct comparison sum = {0};
    for (size_t i = near.first; i < near.end; i++) {
        const struct comparison *part = (const void *)((const char *)&track->cells[i] + offset);
        sum.actual += part->actual;
        sum.quiet += part->quiet;
    }
    *span_s = (double)(near.end - near.first) * grid->width_s;
    return sum;
}

static void judge_files(const struct grid *grid, struct track *track)
{
    for (size_t column = 0; column < grid->columns; column++) {
        struct cell *cell = &track->cells[column];
        if (cell->file_io.actual <= 0)
            continue;
        double span_s;
        struct comparison near =
            sum_near(grid, track, column, offsetof(struct cell, file_io), &span_s);
        double excess = cell->file_io.actual - cell->file_io.quiet - cell_held(cell);
        if (near.actual > SLOW_IO * near.quiet && excess > 0 && excess > cell_held(cell))
            cell->held[CAUSE_IO] = (float)fmin(excess, grid->width_s);
    }
}

/* A rank that others wait for does not wait itself, so only slow messages make all of them wait. */
static bool all_wait_longer(const struct workings *workings, size_t column)
{
    size_t waiting = 0;
    FOR_EACH (track, &workings->tracks) {
        const struct cell *cell = &track->cells[column];
        if (cell_held(cell) > NETWORK_SHARE * workings->grid.width_s)
            return false;
        if (!track->is_first || cell->present <= 0)
            continue;
        double span_s;
        struct comparison work =
            sum_near(&workings->grid, track, column, offsetof(struct cell, computation), &span_s);
        struct comparison wait =
            sum_near(&workings->grid, track, column, offsetof(struct cell, communication), &span_s);
        double excess = wait.actual - wait.quiet;
        if (wait.actual <= SLOW_NETWORK * wait.quiet || excess < NETWORK_SHARE * span_s ||
            (work.quiet < ON_TIME * work.actual && work.actual - work.quiet > excess / 4))
            return false;
        waiting++;
    }
    return waiting > 1;
}

void transfers_judge(struct study *study)
{
    struct workings *workings = study->workings;
    FOR_EACH (track, &workings->tracks)
        judge_files(&workings->grid, track);

    /* A rank that was not recorded could be the one that all wait for. */
    if (study->hosts.count < 2 || workings->missing_ranks)
        return;
    for (size_t column = 0; column < workings->grid.columns; column++) {
        if (!all_wait_longer(workings, column))
            continue;
        FOR_EACH (track, &workings->tracks) {
            struct cell *cell = &track->cells[column];
            cell->held[CAUSE_NETWORK] =
                fmaxf(0, cell->communication.actual - cell->communication.quiet);
        }
    }
}
