#include "kernels.h"

KERNEL(stream)
{
    for (int i = 0; i < n; i++)
        c[i] = a[i];
    for (int i = 0; i < n; i++)
        b[i] = 3.0 * c[i];
    for (int i = 0; i < n; i++)
        c[i] = a[i] + b[i];
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 3.0 * c[i];
}

KERNEL(dgemm)
{
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++) {
            double factor = a[i * n + k];
            for (int j = 0; j < n; j++)
                c[i * n + j] += factor * b[k * n + j];
        }
}

KERNEL(stencil)
{
    (void)c;
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            for (int k = 1; k < n - 1; k++) {
                int at = (i * n + j) * n + k;
                b[at] = 0.4 * a[at] + 0.1 * (a[at - 1] + a[at + 1] + a[at - n] + a[at + n] +
                                             a[at - n * n] + a[at + n * n]);
            }
}

/* Forward by rows, and backward by columns. */
KERNEL(solves)
{
    for (int i = 0; i < n; i++) {
        double sum = b[i];
        for (int j = 0; j < i; j++)
            sum -= a[i * n + j] * c[j];
        c[i] = sum / a[i * n + i];
    }
    for (int j = n - 1; j >= 0; j--) {
        double x = c[j] / a[j * n + j];
        c[j] = x;
        for (int i = 0; i < j; i++)
            c[i] -= x * a[j * n + i];
    }
}

KERNEL(conditions)
{
    for (int i = 0; i < n; i += 2)
        for (int j = i > 5 ? i - 5 : 0; j < n; j++) {
            if (j % 3 == 0)
                a[j] += b[j];
            if (i + j < n)
                c[j] *= b[i];
        }
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

KERNEL(tiled)
{
    for (int rows = 0; rows < n; rows += 16)
        for (int columns = 0; columns < n; columns += 16)
            for (int i = rows; i < least(rows + 16, n); i++)
                for (int j = columns; j < least(columns + 16, n); j++)
                    c[i * n + j] += a[i] * b[j];
}
