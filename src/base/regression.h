/* Linear regression that keeps only what a t-test bears out. */
#pragma once

#include <stddef.h>

enum {
    MOST_REGRESSORS = 3
};

struct observation {
    double y, x[MOST_REGRESSORS];
};

/*
 * Fits y to a constant and the x by least squares, and drops the weakest x until each slope that is
 * left is positive at the 5% level. The slope of a dropped x is 0.
 */
void regression_fit(const struct observation *observations, size_t count,
                    double slopes[MOST_REGRESSORS]);
