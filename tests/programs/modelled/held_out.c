/* Five kernels that were written after the model was finished, and that it was not tuned on. */
#include "kernels.h"

#include <math.h>

KERNEL(bodies)
{
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++) {
            double apart[3], square = 0.01;
            for (int axis = 0; axis < 3; axis++) {
                apart[axis] = a[3 * j + axis] - a[3 * i + axis];
                square += apart[axis] * apart[axis];
            }
            double pull = b[i] * b[j] / (square * sqrt(square));
            for (int axis = 0; axis < 3; axis++) {
                c[3 * i + axis] += pull * apart[axis];
                c[3 * j + axis] -= pull * apart[axis];
            }
        }
}

KERNEL(rank_update)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++)
            c[i * n + j] *= 0.5;
        for (int k = 0; k < n / 2; k++)
            for (int j = 0; j <= i; j++)
                c[i * n + j] += a[j * n + k] * b[i * n + k] + b[j * n + k] * a[i * n + k];
    }
}

KERNEL(waves)
{
    for (int step = 0; step < 5; step++) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                if (i > 0)
                    b[i * n + j] -= 0.5 * (c[i * n + j] - c[(i - 1) * n + j]);
                if (j > 0)
                    a[i * n + j] -= 0.5 * (c[i * n + j] - c[i * n + j - 1]);
            }
        for (int i = 0; i + 1 < n; i++)
            for (int j = 0; j + 1 < n; j++)
                c[i * n + j] -=
                    0.7 * (a[i * n + j + 1] - a[i * n + j] + b[(i + 1) * n + j] - b[i * n + j]);
    }
}

KERNEL(coarsen)
{
    (void)c;
    for (int fine = n; fine > 4; fine /= 2) {
        int coarse = fine / 2;
        for (int i = 1; i < coarse; i++)
            for (int j = 1; j < coarse; j++) {
                int at = 2 * i * fine + 2 * j;
                b[i * coarse + j] =
                    0.5 * a[at] + 0.125 * (a[at - 1] + a[at + 1] + a[at - fine] + a[at + fine]);
            }
        double *next = a;
        a = b;
        b = next;
    }
}

KERNEL(convolve)
{
    for (long out = 0; out < 2L * n - 1; out++) {
        long first = out >= n ? out - n + 1 : 0, last = out < n ? out : n - 1;
        double sum = 0;
        for (long k = first; k <= last; k++)
            sum += a[k] * b[out - k];
        c[out] = out % 2 ? -sum : 2 * sum;
    }
}
