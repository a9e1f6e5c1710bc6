/* A loop of a known number of instructions. */
#pragma once

static inline void compute(long instructions)
{
    long rounds = instructions / 2;
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
}
