#include "cg.h"

void multiply(const struct matrix *matrix, const double *x, double *y)
{
    for (int i = 0; i < matrix->rows; i++) {
        double sum = 0;
#pragma rubato trips(row_length) /* NOLINT(clang-diagnostic-unknown-pragmas) */
        for (int j = matrix->starts[i]; j < matrix->starts[i + 1]; j++)
            sum += matrix->values[j] * x[matrix->columns[j]];
        y[i] = sum;
    }
}
