/* What `rubato model` has found, and the ways to show it. */
#pragma once

#include "model/breakdown.h"
#include "model/prediction.h"
#include "views/words.h"

/* The figures at one set of values. Each is NaN if a value is missing. */
struct point {
    int64_t swept;
    double of[QUANTITIES];
    double working_set;
    struct prediction prediction; /* only with a machine */
};

struct answer {
    const char *function;
    struct model model;
    given_list given;
    const struct ceilings *ceilings; /* or null */
    struct words words;

    struct count count;
    bool is_complete; /* every parameter that matters has a value */
    struct costs total;
    struct breakdown breakdown;
    struct point point;

    const char *swept; /* the name of a parameter, or null */
    ARRAY(struct point) sweep;

    uint64_t measured_calls; /* in a recording, or 0 */
    double measured_s;       /* for one of them */
};

/* Takes over a text, which may be null, for as long as the words last. */
const char *answer_keep(struct answer *answer, char *text);

static inline double point_intensity(const struct point *point)
{
    return point->of[FLOPS] / (point->of[LOAD_BYTES] + point->of[STORE_BYTES]);
}

void answer_print(struct answer *answer, bool with_lines);
void answer_print_json(struct answer *answer);
bool answer_draw(struct answer *answer, const char *path, struct error *error);

/* Counts at other values too, so it comes last. Tells whether it found no size left out. */
bool answer_export(struct answer *answer, const char *path, bool *is_whole, struct error *error);
