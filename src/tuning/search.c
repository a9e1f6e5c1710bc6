#include "tuning/search.h"

#include "base/units.h"

#include <math.h>
#include <stdlib.h>

const double NOTABLE_SAVING = 0.003;

/* The search ends when no neighbour can be better by more than this. */
static const double TOLERANCE = 0.01;

enum {
    LEAST_OF_DEFAULT = 4, /* whose spread stands in for that of the others */
    LEAST_MEASURES = 3,
    MOST_MEASURES = 60,
    MOST_WANTED = 256,
};

void tunable_add(struct tunable *region, point where, struct measure measure)
{
    size_t number = index_add(&region->points, where);
    if (number == region->tried.count)
        ARRAY_ADD(&region->tried)->where = where;
    *ARRAY_ADD(&region->tried.items[number].measures) = measure;
}

void tunable_free(struct tunable *region)
{
    FOR_EACH (tried, &region->tried)
        free(tried->measures.items);
    free(region->tried.items);
    index_free(&region->points);
    free(region->name);
    free(region->label);
}

static struct estimate estimate_in(const struct tunable *region, point where)
{
    size_t number;
    if (!index_find(&region->points, where, &number))
        return estimate_of(&(measure_list){0});
    struct tried *tried = &region->tried.items[number];
    if (tried->estimate.count != tried->measures.count)
        tried->estimate = estimate_of(&tried->measures);
    return tried->estimate;
}

struct estimate search_estimate(const struct search *search, point where)
{
    struct estimate sum = {0};
    for (size_t i = 0; i < search->count; i++) {
        const struct tunable *region = &search->regions[i];
        struct estimate part = estimate_in(region, where),
                        usual = estimate_in(region, DEFAULT_POINT);
        part = estimate_widen(part, &usual);
        estimate_add(&sum, &part, (double)region->passes, i == 0);
    }
    return sum;
}

/* The neighbours of one point, as they are looked at. */
struct step {
    const struct search *search;
    struct quantity limit_s;
    size_t limit_count;
    bool is_patient; /* measures again what is in doubt */
    point from, best;
    struct estimate incumbent;
    double best_score;
    point_list unknown, doubtful;
    bool doubts_limit;
};

static void look_at(struct step *step, point where)
{
    if (where == step->from)
        return;
    enum objective objective = step->search->goal->objective;
    struct estimate other = search_estimate(step->search, where);
    if (other.count < LEAST_MEASURES) {
        *ARRAY_ADD(&step->unknown) = where;
        return;
    }
    struct quantity score = estimate_score(&other, objective);
    size_t count = lesser(other.count, step->incumbent.count);
    struct margin gain = quantity_margin(score, estimate_score(&step->incumbent, objective), count);
    struct margin room = quantity_margin(other.time_s, step->limit_s, count);
    if (objective == OBJECTIVE_TIME || where == DEFAULT_POINT)
        room = (struct margin){1, 1};
    bool is_final = count >= MOST_MEASURES;
    if (is_final && step->from != DEFAULT_POINT) /* both are really better than the default */
        gain.least = gain.most = (gain.least + gain.most) / 2;
    bool is_within = room.least + room.most >= 0 && (room.least >= -TOLERANCE || is_final);
    if (gain.least > 0 && gain.least + gain.most > 2 * NOTABLE_SAVING && is_within) {
        if (score.value < step->best_score) {
            step->best = where;
            step->best_score = score.value;
        }
    } else if (step->is_patient && !is_final && gain.most > TOLERANCE && room.most > 0 &&
               (room.least < -TOLERANCE || is_within)) {
        *ARRAY_ADD(&step->doubtful) = where;
        step->doubts_limit |= !is_within;
    }
}

static point moved(const struct space *space, point where, enum knob knob, long levels)
{
    long level = (long)point_level(where, knob) + levels;
    return point_with(where, knob,
                      level < 0 ? 0 : lesser((size_t)level, space->of[knob].count - 1));
}

static void look_along(struct step *step, unsigned halvings)
{
    const struct space *space = step->search->space;
    for (enum knob knob = 0; knob < KNOBS; knob++) {
        long length = (long)greater(space->of[knob].count >> halvings, 1);
        look_at(step, moved(space, step->from, knob, length));
        look_at(step, moved(space, step->from, knob, -length));
    }
}

/* One knob goes down and another either way, at several slopes, since their levels are not alike.
 */
static void look_across(struct step *step)
{
    static const long SLOPES[][2] = {{-1, 1}, {-1, 2}, {-2, 1}, {-1, 3}, {-3, 1}, {-1, 5},
                                     {-5, 1}, {-2, 3}, {-3, 2}, {1, 1},  {1, 2}};
    const struct space *space = step->search->space;
    for (enum knob one = 0; one < KNOBS; one++)
        for (enum knob other = 0; other < KNOBS; other++)
            for (size_t i = 0; i < COUNT_OF(SLOPES) && other != one; i++)
                if (SLOPES[i][0] > 0 || point_level(step->from, one))
                    look_at(step, moved(space, moved(space, step->from, one, SLOPES[i][0]), other,
                                        SLOPES[i][1]));
}

/* Savings that are each too small to show may show together. */
static void look_beyond(struct step *step)
{
    const struct space *space = step->search->space;
    point joint = step->from;
    enum objective objective = step->search->goal->objective;
    for (enum knob knob = 0; knob < KNOBS; knob++) {
        double least = estimate_score(&step->incumbent, objective).value;
        for (size_t level = 0; level < space->of[knob].count; level++) {
            struct estimate other =
                search_estimate(step->search, point_with(step->from, knob, level));
            double score = estimate_score(&other, objective).value;
            if (other.count >= LEAST_MEASURES && score < least) {
                least = score;
                joint = point_with(joint, knob, level);
            }
        }
    }
    look_at(step, joint);
}

static void look_everywhere(struct step *step)
{
    const struct space *space = step->search->space;
    for (size_t i = 0; i < space_size(space) && step->unknown.count < MOST_WANTED; i++)
        look_at(step, space_point(space, i));
}

static void want(point_list *wanted, point where)
{
    FOR_EACH (each, wanted)
        if (*each == where)
            return;
    *ARRAY_ADD(wanted) = where;
}

/* Returns false if measurements are missing. What they are compared with is measured beside them.
 */
static bool conclude(struct step *step, point_list *wanted)
{
    bool is_settled = !step->unknown.count && (step->best != step->from || !step->doubtful.count);
    FOR_EACH (where, step->unknown.count ? &step->unknown : &step->doubtful)
        if (!is_settled)
            want(wanted, *where);
    if (!is_settled)
        want(wanted, step->from);
    if (!is_settled && step->doubts_limit && step->limit_count < MOST_MEASURES)
        want(wanted, DEFAULT_POINT);
    free(step->unknown.items);
    free(step->doubtful.items);
    return is_settled;
}

point search_best(const struct search *search, point_list *wanted)
{
    unsigned finest = 1; /* so many halvings leave steps of one level */
    for (enum knob knob = 0; knob < KNOBS; knob++)
        while (search->space->of[knob].count >> finest > 1)
            finest++;
    struct estimate usual = search_estimate(search, DEFAULT_POINT);
    double allowed =
        1 + search->goal->most_slowdown + TOLERANCE / 2; /* or noise rules out the edge */
    if (usual.count < LEAST_OF_DEFAULT)
        want(wanted, DEFAULT_POINT);

    /* Stage 0 is the sweep, and the last two are patient: along at all lengths, and then across. */
    point best = DEFAULT_POINT;
    for (unsigned stage = search->goal->sweeps ? 0 : 1; stage <= finest + 2;) {
        struct step step = {search,
                            {usual.time_s.value * allowed, usual.time_s.error * allowed},
                            usual.count,
                            stage > finest,
                            best,
                            best,
                            search_estimate(search, best),
                            INFINITY};
        if (stage == 0)
            look_everywhere(&step);
        else if (stage == finest + 2)
            look_across(&step);
        if (stage == finest + 2)
            look_beyond(&step);
        for (unsigned halvings = 1; halvings <= finest; halvings++)
            if (stage == halvings || stage == finest + 1)
                look_along(&step, halvings);
        if (!conclude(&step, wanted) || usual.count < LEAST_OF_DEFAULT)
            return step.best;
        stage = stage == 0 || (stage > finest && step.best != best) ? finest + 1
                                                                    : stage + (step.best == best);
        best = step.best;
    }
    return best;
}
