#include "cg.h"

#include <math.h>

int solve(const struct matrix *matrix, const double *b, double *x, double *work, double tolerance)
{
    int n = matrix->rows, iterations = 0;
    double *r = work, *p = r + n, *q = p + n;
    multiply(matrix, x, q);
    combine(n, r, b, -1, q);
    combine(n, p, r, 0, r);
    double residual = dot(n, r, r);
#pragma rubato trips(iterations) /* NOLINT(clang-diagnostic-unknown-pragmas) */
    while (sqrt(residual) > tolerance) {
        multiply(matrix, p, q);
        double step = residual / dot(n, p, q), before = residual;
        combine(n, x, x, step, p);
        combine(n, r, r, -step, q);
        residual = dot(n, r, r);
        combine(n, p, r, residual / before, p);
        iterations++;
    }
    return iterations;
}
