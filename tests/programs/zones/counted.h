/* Functions that count their own calls, as the witness for probes. */
#pragma once

#include <stdio.h>

/* It stays a function of its own, though callers may know which registers it leaves alone. */
#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noinline, noclone, no_icf))
#endif

struct count {
    const char *name;
    long calls;
};

static struct count counts[32];

#define COUNT()                                                  \
    ({                                                           \
        struct count *count_ = &counts[__COUNTER__];             \
        count_->name = __func__;                                 \
        __atomic_add_fetch(&count_->calls, 1, __ATOMIC_RELAXED); \
    })

/* Keeps the compiler from turning the call before it into a jump or a loop. */
#define AFTERWARDS() __asm__ volatile("" ::: "memory")

__attribute__((destructor)) static void print_counts(void)
{
    for (struct count *count = counts; count < counts + 32; count++)
        if (count->name)
            printf("%s %ld\n", count->name, count->calls);
}
