/* The cost of one function as formulas in its parameters. docs/model.md explains the method. */
#pragma once

#include "model/inputs.h"
#include "model/source.h"
#include "model/tally.h"

#include <time.h>

struct model {
    clock_t deadline; /* of the count in progress */
    struct code code;
    struct source source; /* the caller sets `flags_for` */
    struct inputs inputs;
    struct reasoning reasoning;
    double caches[CACHES]; /* bytes; the caller sets them if it wants traffic */
    uint64_t entry;
    Dwarf_Die function;
    struct position position;
};

/* The values of a parameter for which a count holds: remainder + k * period, within the limits. */
struct range {
    bool matters, has_low, has_high;
    int64_t period, remainder;
    wide low, high;
};

/* Its polynomials are in the parameters themselves, and last as long as the model. */
struct count {
    struct tally tally;
    struct range ranges[MOST_PARAMETERS];
    ARRAY(poly) conditions; /* further ones, which are not negative */
    double working_set;     /* bytes */
};

/* `model` is zeroed. It borrows the image and what is given. One model at a time. */
bool model_open(struct model *model, struct image *image, const char *function,
                const given_list *given, struct error *error);
void model_close(struct model *model);

/* At the values given now, and at stand-ins for the others. */
bool model_count(struct model *model, struct count *count, struct error *error);

/* Whether a count also holds at these values, one for each parameter. */
bool count_holds(const struct count *count, const int64_t *values);
void count_free(struct count *count);
