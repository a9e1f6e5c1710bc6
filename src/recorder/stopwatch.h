/*
 * Times fragments for less than two clock readings a call.
 *
 * After each timer interrupt a thread times its next few hundred fragments exactly, which in most
 * programs is all of them. Past that budget it reads the clock only once the fragments since the
 * last reading are expected to have taken a few microseconds. So long fragments are always timed,
 * while brief ones are counted and their time goes to a pool, which the collector shares out by
 * their means. A brief fragment that blocks after all is caught by the coarse clock, which has
 * then moved. No time is lost or counted twice. A traced thread times everything.
 */
#pragma once

#include "base/shared.h"
#include "machine/clock.h"
#include "recorder/lane.h"

/* In ticks. The collector keeps them in step with the clock and the width of windows. */
extern struct stopwatch_limits {
    uint64_t brief;   /* how much expected time may pass untimed */
    uint64_t outlier; /* executions this long are kept one by one */
    nanoseconds chores_every;
} stopwatch_limits;

void stopwatch_set_limits(nanoseconds window, nanoseconds tick);

/* Reads the clock, and settles all that ran since the last reading. */
void stopwatch_stamp(struct lane *lane, struct fragment *ended);

/* Counts an execution that has just ended. `next` is the one that probably follows. */
static inline void stopwatch_lap(struct lane *lane, struct fragment *ended,
                                 const struct fragment *next)
{
    uint64_t skipped = lane->skipped + ended->mean;
    if (skipped + next->mean < lane->allowance && clock_jiffy() == lane->jiffy) {
        lane->skipped = skipped;
        ACCRUE(ended->tally.untimed, 1);
    } else {
        stopwatch_stamp(lane, ended);
    }
}
