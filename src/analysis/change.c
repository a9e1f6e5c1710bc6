/* Gathers the slowdowns that nothing explains into changes. */
#include "analysis/blame.h"
#include "analysis/worth.h"

#include <math.h>

/* A change is no fault, so it must be this many times what a finding needs to be shown. */
static const double NOTABLE = 3;
static const double SIMULTANEOUS = 0.5;

static int by_excess(const void *a, const void *b)
{
    const struct slowdown *x = a, *y = b;
    if (x->excess_s != y->excess_s)
        return ORDER(y->excess_s, x->excess_s);
    /* They were found in no order. */
    return x->track != y->track ? ORDER(x->track, y->track) : ORDER(x->first, y->first);
}

void changes_gather(struct study *study)
{
    struct workings *workings = study->workings;
    ARRAY_SORT(&workings->unexplained, by_excess);
    FOR_EACH (slowdown, &workings->unexplained) {
        if (!(slowdown->excess_s >= NOTABLE * worth_reporting(study)))
            break;
        const struct track *track = &workings->tracks.items[slowdown->track];
        struct interval when = grid_interval(&workings->grid, slowdown->first, slowdown->end);
        when = (struct interval){fmax(0, when.start), fmin(study->wall_s, when.end)};
        struct change *change = NULL;
        FOR_EACH (earlier, &study->changes)
            if (!change && interval_likeness(earlier->when, when) >= SIMULTANEOUS)
                change = earlier;
        if (!change) {
            change = ARRAY_ADD(&study->changes);
            *change = (struct change){.when = when,
                                      .excess_s = slowdown->excess_s,
                                      .reason = slowdown->reason,
                                      .slowed = blame_fragment(study, track, CAUSES, when, NULL)};
        }
        *ARRAY_ADD(&change->ranks) = track->rank;
    }
    FOR_EACH (change, &study->changes)
        numbers_sort_distinct(&change->ranks);
}
