#include "recorder/jiffy.h"

#include "machine/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const uint64_t NOWHERE[2] = {0, UINT64_MAX};
const volatile uint64_t *jiffy_place = NOWHERE;

/* The start of the kernel's data for the vDSO, or 0. */
static uintptr_t find_page(int maps)
{
    char piece[1024], line[128]; /* a longer line names a file */
    size_t length = 0;
    for (ssize_t size; (size = read(maps, piece, sizeof piece)) > 0;) {
        for (ssize_t at = 0; at < size; at++) {
            if (piece[at] != '\n') {
                line[length] = piece[at];
                length += length < sizeof line - 1;
                continue;
            }
            line[length] = '\0';
            length = 0;
            if (strstr(line, " [vvar]") && !strchr(line, '/'))
                return strtoull(line, NULL, 16);
        }
    }
    return 0;
}

void jiffy_find(void)
{
    enum {
        PAGE_WORDS = 4096 / sizeof(uint64_t),
        ATTEMPTS = 3, /* the clock may move during one */
    };
    static bool searched;
    if (__atomic_test_and_set(&searched, __ATOMIC_RELAXED))
        return;
    int maps = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return;
    const volatile uint64_t *page = (const uint64_t *)find_page(maps);
    close(maps);
    for (int attempt = 0; page && attempt < ATTEMPTS; attempt++) {
        nanoseconds now = clock_read(CLOCK_MONOTONIC_COARSE);
        for (size_t word = 0; word + 1 < PAGE_WORDS; word++) {
            if (page[word] == now / SECOND && page[word + 1] == now % SECOND) {
                POST(jiffy_place, &page[word]);
                return;
            }
        }
    }
}
