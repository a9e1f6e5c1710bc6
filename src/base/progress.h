/* How far long work has come. Libraries tell it, and only cli/ shows it. */
#pragma once

#include <stdint.h>

/* Starts a stage, in place of any other. `what` is a constant, such as "Reading". */
void progress_begin(const char *what, uint64_t total);

/* Any thread may call this, up to a million times a second. */
void progress_advance(uint64_t amount);

/* Must come before anything is printed. It does no harm if no stage has begun. */
void progress_end(void);

/* Called by one thread at a time, with a share from 0 to 1; `what` is null at a stage's end. */
extern void (*progress_watcher)(const char *what, double share);
