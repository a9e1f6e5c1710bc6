/* What each process recorded, under the study's names and on its time axis, but not judged. */
#pragma once

#include "analysis/study.h"

/* Whether nothing that ranks wrote, or should have written, is damaged or missing. */
bool listing_is_whole(const struct study *study);

/* Processes are numbered from 0. A rank has several if a script started them. */
size_t listing_processes(const struct study *study);
size_t listing_rank(const struct study *study, size_t process);

/* What one thread did in one window. */
struct listed_window {
    size_t thread; /* within its rank */
    int64_t start_ns;
    const struct window_row *window;
    const struct activity_row *activity;
};

/* What one thread's calls at one site, with one peer and file, added up to. */
struct listed_total {
    size_t thread, site;
    uint64_t peer;    /* rank in the world, plus one */
    const char *file; /* or null */
    uint64_t count, bytes, time_ns;
};

/* Threads may call these at once. */
void listing_windows(const struct study *study, size_t process,
                     void (*take)(void *context, const struct listed_window *window),
                     void *context);
void listing_totals(const struct study *study, size_t process,
                    void (*take)(void *context, const struct listed_total *total), void *context);

/* Gives the file of every total that has one, some more than once, and reads nothing. */
void listing_files(const struct study *study, void (*take)(void *context, const char *file),
                   void *context);
