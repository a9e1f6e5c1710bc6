#include "cg.h"

double dot(int n, const double *x, const double *y)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

void combine(int n, double *to, const double *x, double factor, const double *y)
{
    for (int i = 0; i < n; i++)
        to[i] = x[i] + factor * y[i];
}
