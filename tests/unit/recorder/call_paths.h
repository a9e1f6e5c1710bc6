/* Real call paths for tests: a number picks one of four calls at each of seven levels. */
#pragma once

#include "recorder/route.h"

enum {
    PATH_LEVELS = ROUTE_DEPTH - 1
};

/* Stands where a tap would, and is given the tap's frame. */
typedef void at_tap(uintptr_t frame);

/* Where each level returns to, innermost first, by the compiler's own account. */
static uintptr_t returns[PATH_LEVELS + 1];

#define KEEP_FRAME(mark) __asm__ volatile("# " #mark : : : "memory")

__attribute__((noinline)) static void level_0(at_tap *visit, unsigned path)
{
    (void)path;
    returns[0] = (uintptr_t)__builtin_return_address(0);
    visit(TAP_FRAME);
    KEEP_FRAME(0);
}

#define CHOICE(below, number)           \
    if (path % 4 == (number)) {         \
        level_##below(visit, path / 4); \
        KEEP_FRAME(number);             \
    }

#define LEVEL(own, below)                                                           \
    __attribute__((noinline)) static void level_##own(at_tap *visit, unsigned path) \
    {                                                                               \
        returns[own] = (uintptr_t)__builtin_return_address(0);                      \
        CHOICE(below, 0) CHOICE(below, 1) CHOICE(below, 2) CHOICE(below, 3)         \
    }

LEVEL(1, 0)
LEVEL(2, 1)
LEVEL(3, 2)
LEVEL(4, 3)
LEVEL(5, 4)
LEVEL(6, 5)
LEVEL(7, 6)

enum {
    PATHS = 1 << 2 * PATH_LEVELS
};

/* The outermost address of every path is here, wherever this is called from. */
__attribute__((noinline)) static void follow_path(unsigned path, at_tap *visit)
{
    level_7(visit, path);
    KEEP_FRAME(8);
}
