/* The latency kernel: one cycle of pointers through all lines of array a, in a scrambled order. */
#pragma once

#include "bench/kernel.h"

#include <stdint.h>

enum {
    CHAIN_PASS_LOADS = 1024 /* a whole cycle through memory would take seconds */
};

void chain_link(const struct arrays *arrays);

/* A `loop`. Its x is the number of the line at which it ends. */
double chain_follow(const struct arrays *arrays, uint64_t first, uint64_t end);

/* The line that comes after so many passes, found without following the chain. */
size_t chain_line_after(const struct arrays *arrays, uint64_t passes);
