/*
 * All that differs between instruction sets. The build defines REAL, float or double, and
 * VECTOR_BYTES, which is 0 for scalar code.
 */
#pragma once

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 64")

#if VECTOR_BYTES
typedef REAL vector __attribute__((vector_size(VECTOR_BYTES), may_alias));
#else
typedef REAL vector;
#endif

#if defined(__x86_64__)
#define IN_REGISTER "v"
#elif defined(__aarch64__)
#define IN_REGISTER "w"
#else
#define IN_REGISTER "g"
#endif

enum {
    LANES = sizeof(vector) / sizeof(REAL),
#if defined(__x86_64__) && VECTOR_BYTES < 64
    REGISTERS = 16,
#else
    REGISTERS = 32,
#endif
};

/* Makes the compiler produce a value that nothing uses. */
INLINE void keep(vector value)
{
    __asm__ volatile("" : : IN_REGISTER(value));
}

/* The same value, but the compiler no longer knows that, and cannot reuse earlier results. */
INLINE vector hidden(vector value)
{
    __asm__ volatile("" : "+" IN_REGISTER(value));
    return value;
}

INLINE vector broadcast(REAL value)
{
    return (vector){0} + value;
}

INLINE double lane_sum(vector value)
{
    REAL lanes[LANES];
    memcpy(lanes, &value, sizeof lanes);
    double sum = 0;
    for (size_t i = 0; i < LANES; i++)
        sum += lanes[i];
    return sum;
}

INLINE double last_lane(vector value)
{
    REAL lanes[LANES];
    memcpy(lanes, &value, sizeof lanes);
    return lanes[LANES - 1];
}

/* Stores two adjacent vectors past the caches; arm64 has only the paired form. */
INLINE void store_nontemporal(vector *to, vector first, vector second)
{
#if defined(__aarch64__) && VECTOR_BYTES
    __asm__("stnp %q2, %q3, [%4]" : "=m"(to[0]), "=m"(to[1]) : "w"(first), "w"(second), "r"(to));
#elif defined(__x86_64__) && VECTOR_BYTES == 16
    __asm__ volatile("movntps %1, %0" : "=m"(to[0]) : "x"(first));
    __asm__ volatile("movntps %1, %0" : "=m"(to[1]) : "x"(second));
#elif defined(__x86_64__) && VECTOR_BYTES
    __asm__ volatile("vmovntps %1, %0" : "=m"(to[0]) : "v"(first));
    __asm__ volatile("vmovntps %1, %0" : "=m"(to[1]) : "v"(second));
#else
    to[0] = first;
    to[1] = second;
#endif
}

/* Waits until such stores have left the core. */
INLINE void await_nontemporal(void)
{
#if defined(__x86_64__)
    __asm__ volatile("mfence" : : : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dsb ish" : : : "memory");
#endif
}
