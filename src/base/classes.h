/* Logarithmic classes of amounts: executions in one class count as the same work. */
#pragma once

#include <stdint.h>

enum {
    BYTE_CLASS_BITS = 2,        /* sizes within 25% */
    INSTRUCTION_CLASS_BITS = 4, /* counts within 3% to 6% */
};

/* Each power of two is cut into 2^bits classes. Small amounts are their own class. */
static inline uint64_t class_of(uint64_t amount, unsigned bits)
{
    unsigned shift = 63 - (unsigned)__builtin_clzll(amount | UINT64_C(1) << bits) - bits;
    return ((uint64_t)shift << bits) + (amount >> shift);
}

/* The smallest amount in a class. */
static inline uint64_t class_floor(uint64_t class, unsigned bits)
{
    uint64_t shift = class >> bits ? (class >> bits) - 1 : 0;
    return (class - (shift << bits)) << (shift & 63);
}
