/* For work of the recorder's in a thread of the program, which no tap or probe is to record. */
#pragma once

#include "recorder/lane.h"

struct aside {
    struct lane *lane;
    bool was_ignored;
};

static inline struct aside step_aside(void)
{
    struct aside aside = {current_lane, thread_is_ignored};
    thread_is_ignored = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    current_lane = NULL;
    return aside;
}

static inline void step_back(struct aside aside)
{
    current_lane = aside.lane;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread_is_ignored = aside.was_ignored;
}
