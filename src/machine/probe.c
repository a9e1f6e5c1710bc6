#include "machine/probe.h"

#include "machine/clock.h"

#include <stddef.h>

uint64_t probe_arithmetic(void)
{
    /* Long enough that a flood of interrupts, 20,000 a second, hits most runs. */
    enum {
        ROUNDS = 32000
    };
    uint64_t start = clock_ticks();
    uint64_t a = 1, b = 2, c = 3, d = 4, e = 5;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        a = a * 3 + b;
        b ^= c >> 3;
        c += d;
        d = d * 5 ^ e;
        e += round;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e));
    }
    return advance(start, clock_ticks());
}

#if defined(__x86_64__) || defined(__aarch64__)

/* A page and a line apart, so that no prefetcher follows and the lines spread over DRAM banks. */
enum {
    LINES = 32,
    STRIDE = 4096 + 64
};
static volatile unsigned char lines[LINES * STRIDE];
static bool in_use; /* threads that probed together would fetch lines for each other */

static void evict(const volatile unsigned char *line)
{
#if defined(__x86_64__)
    __asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
#else
    __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
#endif
}

static void settle(void)
{
#if defined(__x86_64__)
    __asm__ volatile("mfence; lfence" : : : "memory");
#else
    __asm__ volatile("dsb sy; isb" : : : "memory");
#endif
}

uint64_t probe_memory(void)
{
    if (__atomic_test_and_set(&in_use, __ATOMIC_ACQUIRE))
        return 0;
    for (size_t line = 0; line < LINES; line++)
        lines[line * STRIDE] = 0; /* or they would all lie in the kernel's one page of zeros */
    for (size_t line = 0; line < LINES; line++)
        evict(&lines[line * STRIDE]);
    settle();
    uint64_t start = clock_ticks();
    for (size_t step = 0, line = 0; step < LINES; step++)
        line = (line * 5 + 1 + lines[line * STRIDE]) % LINES;
    settle();
    uint64_t ticks = advance(start, clock_ticks());
    __atomic_clear(&in_use, __ATOMIC_RELEASE);
    return ticks;
}

#else

uint64_t probe_memory(void)
{
    return 0;
}

#endif
