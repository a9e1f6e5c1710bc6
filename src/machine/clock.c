#include "machine/clock.h"

#include "base/shared.h"
#include "machine/file.h"

#include <string.h>

bool clock_counts_cycles;

/*
 * Nanoseconds a tick, in fixed point: the recorder does no floating-point arithmetic, which would
 * raise flags, or traps, that belong to the program.
 */
enum {
    FRACTION_BITS = 32
};
static uint64_t tick_length;
static uint64_t first_ticks;
static nanoseconds first_time;

/* The kernel keeps time by the cycle counter only where it is invariant and equal on all CPUs. */
static bool counter_is_trusted(void)
{
#if defined(__x86_64__)
    char sources[128];
    file_read("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
              sizeof sources);
    return strstr(sources, "tsc ") != NULL;
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

void clock_read_both(uint64_t *ticks, nanoseconds *time)
{
    uint64_t closest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = clock_ticks();
        nanoseconds now = clock_now();
        uint64_t apart = clock_ticks() - before;
        if (apart <= closest) {
            closest = apart;
            *ticks = before + apart / 2;
            *time = now;
        }
    }
}

void clock_prepare(void)
{
    clock_counts_cycles = counter_is_trusted();
    tick_length = UINT64_C(1) << FRACTION_BITS;
    clock_read_both(&first_ticks, &first_time);

    /* Long enough to be right within a few percent, which is all that thresholds need. */
    while (clock_counts_cycles && clock_now() < first_time + 3 * MICROSECOND)
        ;
    clock_calibrate();
}

void clock_calibrate(void)
{
    uint64_t ticks = 0;
    nanoseconds time = 0;
    clock_read_both(&ticks, &time);
    if (clock_counts_cycles && ticks > first_ticks && time > first_time)
        PUBLISH(tick_length, greater(1, scaled(time - first_time, UINT64_C(1) << FRACTION_BITS,
                                               ticks - first_ticks)));
}

nanoseconds clock_ticks_to_ns(uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * OBSERVE(tick_length) >> FRACTION_BITS);
}

uint64_t clock_ns_to_ticks(nanoseconds time)
{
    return scaled(time, UINT64_C(1) << FRACTION_BITS, OBSERVE(tick_length));
}
