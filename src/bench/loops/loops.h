/* What loops.c defines, once for each instruction set and precision. */
#pragma once

#include "bench/kernel.h"

#include <stdint.h>

/* Runs passes `first` up to `end` over the arrays, and returns the x of the last. */
typedef double loop(const struct arrays *arrays, uint64_t first, uint64_t end);

struct loops {
    loop *plain[KERNEL_COUNT];
    loop *nontemporal[KERNEL_COUNT]; /* null where the kernel or the set has no such stores */
};

extern const struct loops scalar_double, scalar_float, sse2_double, sse2_float, avx2_double,
    avx2_float, avx512_double, avx512_float, neon_double, neon_float;
