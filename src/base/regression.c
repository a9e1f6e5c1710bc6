#include "base/regression.h"

#include <math.h>
#include <stdbool.h>

/* Y's row and column in the matrix of products, after those of the x. */
enum {
    Y = MOST_REGRESSORS,
    SIZE
};

/* An x with less of its variance left than this says what the others have said. */
static const double COLLINEAR = 1e-9;

/* Student's t, two-sided at 5%: within 1.5% of the tables from three degrees of freedom on. */
static double critical_t(double freedom)
{
    return 1.96 + 2.37 / freedom + 3.8 / (freedom * freedom);
}

static void add_centred_products(const struct observation *observations, size_t count,
                                 double products[SIZE][SIZE])
{
    double means[SIZE] = {0};
    for (size_t n = 0; n < count; n++) {
        double steps[SIZE];
        for (size_t i = 0; i < SIZE; i++) {
            steps[i] = (i == Y ? observations[n].y : observations[n].x[i]) - means[i];
            means[i] += steps[i] / (double)(n + 1);
        }
        for (size_t i = 0; i < SIZE; i++)
            for (size_t j = 0; j < SIZE; j++)
                products[i][j] += steps[i] * steps[j] * (double)n / (double)(n + 1);
    }
}

/*
 * The sweep operator, which takes an x into the fit or out again. For each x that is in, [x][Y] is
 * its slope and [x][x] the slope's variance over that of the residuals, whose squares are [Y][Y].
 */
static void sweep(double matrix[SIZE][SIZE], size_t x)
{
    double pivot = matrix[x][x];
    for (size_t j = 0; j < SIZE; j++)
        matrix[x][j] /= pivot;
    for (size_t i = 0; i < SIZE; i++) {
        double factor = matrix[i][x];
        if (i == x)
            continue;
        for (size_t j = 0; j < SIZE; j++)
            matrix[i][j] -= factor * matrix[x][j];
        matrix[i][x] = -factor / pivot;
    }
    matrix[x][x] = 1 / pivot;
}

void regression_fit(const struct observation *observations, size_t count,
                    double slopes[MOST_REGRESSORS])
{
    double matrix[SIZE][SIZE] = {0};
    add_centred_products(observations, count, matrix);
    double squares[SIZE];
    for (size_t i = 0; i < SIZE; i++)
        squares[i] = matrix[i][i];

    bool kept[MOST_REGRESSORS];
    double freedom = (double)count - 1;
    for (size_t x = 0; x < MOST_REGRESSORS; x++) {
        kept[x] = matrix[x][x] > COLLINEAR * squares[x] && freedom > 3;
        if (kept[x])
            sweep(matrix, x);
        freedom -= kept[x];
    }
    for (size_t round = 0; round < MOST_REGRESSORS; round++) {
        double variance = fmax(matrix[Y][Y], COLLINEAR * squares[Y]) / freedom;
        double least = critical_t(freedom);
        size_t weakest = Y;
        for (size_t x = 0; x < MOST_REGRESSORS; x++) {
            double t = variance > 0 ? matrix[x][Y] / sqrt(variance * matrix[x][x]) : 0;
            if (kept[x] && t < least) {
                least = t;
                weakest = x;
            }
        }
        if (weakest == Y)
            break;
        sweep(matrix, weakest);
        kept[weakest] = false;
        freedom++;
    }
    for (size_t x = 0; x < MOST_REGRESSORS; x++)
        slopes[x] = kept[x] ? matrix[x][Y] : 0;
}
