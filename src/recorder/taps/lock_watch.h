/* What the taps of locks do under `--blocked`: they time waits and holds on the lock board. */
#pragma once

#include "format/schedule.h"
#include "words.h"

/* Null without `--blocked`. */
extern struct lock_board *lock_board;

enum lock_use {
    USE_NONE,
    USE_MUTEX,
    USE_READING,
    USE_WRITING,
    USE_CONDITION,
    USE_SEMAPHORE,
    USE_BARRIER,
};

/* Calls `next`, which takes or waits for the lock at `a1`. */
word lock_watch_take(enum lock_use use, bool would_wait, void *next, word a1, word a2, word a3,
                     word a4);

/* Calls `next`, which releases or signals it. */
word lock_watch_give(enum lock_use use, bool wakes_all, void *next, word lock);

void lock_watch_birth(word lock, uintptr_t caller);
