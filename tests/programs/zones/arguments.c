/* Functions whose arguments, results and untouched registers a probe must preserve. */
#include "../guest/cases.h"
#include "counted.h"

#include <complex.h>
#include <stdarg.h>

#ifndef VECTOR_SIZE
#define VECTOR_SIZE 16
#endif

typedef double wide __attribute__((vector_size(VECTOR_SIZE)));

struct large {
    long words[9];
};

struct mixed {
    double real;
    long whole;
};

KEPT wide f_vector(wide a, wide b)
{
    COUNT();
    return a * b + a;
}

KEPT long double complex f_x87(long double a, long double b)
{
    COUNT();
    return a * b + a / b * I;
}

KEPT struct large f_large(struct large a, long b, long c, long d, long e, long f, long g, long h)
{
    COUNT();
    a.words[8] += b + c + d + e + f + g + h;
    return a;
}

KEPT struct mixed f_mixed(struct mixed a)
{
    COUNT();
    return (struct mixed){2 * a.real, 3 * a.whole};
}

KEPT double f_variadic(int count, ...)
{
    COUNT();
    va_list rest;
    va_start(rest, count);
    double sum = 0;
    while (count--)
        sum += va_arg(rest, double);
    va_end(rest);
    return sum;
}

KEPT static void f_spares_registers(void)
{
    COUNT();
}

static volatile long wholes[14] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
static volatile wide vectors[14];

#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)

/* More values live across the call than there are registers that a callee must save. */
KEPT static void keep_scratch_registers(void)
{
#define LOAD(n)                \
    long whole##n = wholes[n]; \
    wide vector##n = vectors[n];
    EACH(LOAD)
    f_spares_registers();
#define STORE(n)          \
    wholes[n] = whole##n; \
    vectors[n] = vector##n;
    EACH(STORE)
}

int main(void)
{
    enum {
        LANES = VECTOR_SIZE / sizeof(double)
    };
    wide ramp;
    for (int lane = 0; lane < LANES; lane++)
        ramp[lane] = lane + 1;
    for (int n = 0; n < 14; n++)
        vectors[n] = ramp * (double)(n + 1);
    for (volatile long i = 1; i <= 2000; i++) {
        errno = EDOM;
        CHECK(f_vector(ramp, ramp * (double)i)[LANES - 1] == (double)(i * LANES * LANES + LANES));
        CHECK(f_x87(i, 3) == i * 3.0L + i / 3.0L * I);
        CHECK(f_large((struct large){.words[8] = i}, 1, 2, 3, 4, 5, 6, 7).words[8] == i + 28);
        struct mixed mixed = f_mixed((struct mixed){(double)i, i});
        CHECK(mixed.real == 2 * i && mixed.whole == 3 * i);
        CHECK(f_variadic(10, 1., 2., 3., 4., 5., 6., 7., 8., 9., (double)i) == 45 + i);
        keep_scratch_registers();
        CHECK(errno == EDOM);
    }
    for (int n = 0; n < 14; n++)
        CHECK(wholes[n] == n + 1 && vectors[n][0] == n + 1 &&
              vectors[n][LANES - 1] == LANES * (n + 1));
    return 0;
}
