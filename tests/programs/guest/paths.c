/* A million call paths: seven levels, each with a choice of eight calls, lead to one write. */
#include "writes.h"

static int file;
static volatile int sink;

#define CHOICE(next, number) \
    case number:             \
        next(path / 8);      \
        sink = number;       \
        break;

#define LEVEL(name, next)                                                                   \
    __attribute__((noinline)) static void name(long path)                                   \
    {                                                                                       \
        switch (path % 8) {                                                                 \
            CHOICE(next, 0)                                                                 \
            CHOICE(next, 1)                                                                 \
            CHOICE(next, 2)                                                                 \
            CHOICE(next, 3) CHOICE(next, 4) CHOICE(next, 5) CHOICE(next, 6) CHOICE(next, 7) \
        }                                                                                   \
    }

__attribute__((noinline)) static void level_0(long path)
{
    CHECK(pwrite(file, "x", 1, path) == 1);
}

LEVEL(level_1, level_0)
LEVEL(level_2, level_1)
LEVEL(level_3, level_2)
LEVEL(level_4, level_3)
LEVEL(level_5, level_4)
LEVEL(level_6, level_5)
LEVEL(level_7, level_6)

static void million(void)
{
    file = open("written", O_WRONLY | O_CREAT, 0600);
    for (long path = 0; path < 1000000; path++)
        level_7(path);
    print_peak_kilobytes();
}

MAIN(CASE(million))
