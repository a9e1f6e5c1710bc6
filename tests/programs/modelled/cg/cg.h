/* Conjugate gradients on a sparse matrix, in three files. */
#pragma once

struct matrix {
    int rows;
    int *starts, *columns;
    double *values;
};

double dot(int n, const double *x, const double *y);
void combine(int n, double *to, const double *x, double factor, const double *y);
void multiply(const struct matrix *matrix, const double *x, double *y);

/* `work` has room for three vectors. Returns how many iterations it took. */
int solve(const struct matrix *matrix, const double *b, double *x, double *work, double tolerance);
