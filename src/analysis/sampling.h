/* The counters that were sampled in a run, and their samples. */
#pragma once

#include "analysis/study.h"

/* One item of `--event`, over all processes. */
struct sampled_event {
    const char *name;
    const char *unit;      /* "" for occurrences */
    const char *frequency; /* F1, F10ms */
    const char *request;   /* S0:F10ms:page-faults */
    int socket, core;      /* -1 for all */
    uint64_t tasks;        /* between samples, or 0 */
    double period_s;       /* or NaN */
    bool at_tasks;         /* samples were taken as tasks ended */
    bool is_level;         /* its values are readings, and not counts since a thread started */
    bool is_shared;        /* it belongs to a process or a host, and not to a thread */
    bool user_only;

    uint64_t samples, lost, estimated;
    uint64_t halvings; /* of the frequency, in the process that had most samples */
    size_t processes, refusals;
    const char *refusal; /* why some or all samples are missing, or null */
    double total, least, most;
};

struct counter_sample {
    size_t event, rank;    /* in the study's lists */
    int64_t thread;        /* within its rank, or -1 for the whole process */
    int cpu, socket, core; /* -1 if not known */
    const char *task;      /* that had just ended, or null; lasts as long as the cursor */
    double time_s, value;
    double increase,
        interval_s; /* since that thread's previous sample; the first has no interval */
};

/*
 * Goes through the samples of a process, as listing.h numbers them, and through each thread's in
 * order of time. Threads may have cursors at once.
 */
struct sample_cursor *sample_cursor_open(const struct study *study, size_t process);
bool sample_cursor_next(struct sample_cursor *cursor, struct counter_sample *sample);
void sample_cursor_close(struct sample_cursor *cursor);

/* Gives the name of every task that has a sample, some more than once, and reads no file. */
void sampling_tasks(const struct study *study, void (*take)(void *context, const char *name),
                    void *context);
