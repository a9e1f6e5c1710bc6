/* Order statistics and intervals. */
#pragma once

#include "base/array.h"

struct sample {
    double value, weight;
};

typedef ARRAY(struct sample) sample_list;

/* Adds a sample, unless it has no weight. */
void samples_add(sample_list *samples, double value, double weight);

/* The smallest value with that share of the weight at or below it; NaN if none. Reorders them. */
double samples_quantile(sample_list *samples, double share);

/* The weighted mean of the values up to `limit`; NaN if none. */
double samples_mean_below(const sample_list *samples, double limit);

struct interval {
    double start, end;
};

double interval_overlap(struct interval a, struct interval b);

/* Intersection over union: 1 for equal intervals, 0 for those that do not meet. */
double interval_likeness(struct interval a, struct interval b);
