/* The kernels, and what one element of each costs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_ARRAYS = 4,
    NO_ARRAY = -1,
    BLOCK_BYTES = 512, /* arrays are whole blocks, so that no loop has a remainder */
    LINE_BYTES = 64,   /* and start on a line, which is also the widest vector */
    FACTOR = 3,        /* the s of the formulas */
    PEAK_TERMS = 24,   /* multiplications, and additions, for each element of peakflops */
};

enum kernel {
#define KERNEL(constant, ...) KERNEL_##constant,
#include "bench/kernels.def"
#undef KERNEL
    KERNEL_COUNT
};

enum precision {
    PRECISION_DOUBLE,
    PRECISION_SINGLE,
    PRECISION_COUNT
};

struct kernel_facts {
    const char *name;
    int arrays, written;
    unsigned loads, stores, flops;
    const char *formula;
};

/* In the header so that each loop is compiled for its own row. */
static const struct kernel_facts KERNELS[KERNEL_COUNT] = {
#define KERNEL(constant, ...) {__VA_ARGS__},
#include "bench/kernels.def"
#undef KERNEL
};

/* Whether it reads the array that it writes. Every second pass of these undoes the one before. */
static inline bool kernel_works_in_place(enum kernel kernel)
{
    return KERNELS[kernel].loads + KERNELS[kernel].stores > (unsigned)KERNELS[kernel].arrays;
}

static inline size_t precision_bytes(enum precision precision)
{
    return precision == PRECISION_SINGLE ? sizeof(float) : sizeof(double);
}

static inline const char *precision_name(enum precision precision)
{
    return precision == PRECISION_SINGLE ? "single" : "double";
}

/* One thread's share of the data. */
struct arrays {
    void *start[MOST_ARRAYS];
    size_t bytes; /* of each */
};
