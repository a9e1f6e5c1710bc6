/*
 * Reads a Rubato recording from C or C++. Link with -lrubato-reader.
 *
 *     rubato_reader *reader = rubato_reader_open("app.rubato", 0);
 *     rubato_events *events = rubato_events_open(reader, NULL);
 *     for (const struct rubato_event *event; (event = rubato_events_next(events));)
 *         puts(rubato_reader_site(reader, event->site)->call);
 *     rubato_events_close(events);
 *     rubato_reader_close(reader);
 *
 * What a function returns belongs to its reader or cursor. Later releases may add members at the
 * end of the structures that are returned. Times count from the start of the run, on one clock for
 * all hosts. A figure that is not known is NaN, and a text null.
 *
 * One thread at a time may use a reader and its cursors, except that cursors of events, once open,
 * may be read at the same time. The library prints nothing, and aborts if memory runs out.
 */
#ifndef RUBATO_READER_H
#define RUBATO_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct rubato_reader rubato_reader;

/* Also does the report's analysis, for its findings and warnings. That takes longer. */
#define RUBATO_ANALYSE 1U

/* Null on failure. */
rubato_reader *rubato_reader_open(const char *directory, unsigned flags);

/* After its cursors. Like the other functions that close, it accepts null. */
void rubato_reader_close(rubato_reader *reader);

/* Why this thread's latest call that opens something gave null. */
const char *rubato_error(void);

struct rubato_run {
    const char *const *command; /* ends in null */
    double start_unix_s, wall_s;
    double lost_s; /* needs RUBATO_ANALYSE */
    bool complete, has_trace;
    size_t ranks, sites, findings, warnings;
};

struct rubato_rank {
    uint64_t world, number;
    const char *host;
    size_t threads;
};

/* A call at one place in the program, summed over ranks. */
struct rubato_site {
    const char *call;
    const char *function, *file, *module;
    uint64_t line; /* 0 if not known */
    uint64_t count, bytes;
    double time_s;
    bool is_call;   /* and not the edge of a thread, or the mark of a region or function `call` */
    bool has_bytes; /* or else they are not known */
    bool is_start, is_end; /* which mark it is, if any */
};

struct rubato_finding {
    const char *cause, *culprit;
    const size_t *ranks;
    size_t rank_count;
    double start_s, end_s, lost_s;
};

struct rubato_warning {
    const char *kind, *message;
};

/* These are numbered from 0, and null past the last. A `rank` or `site` elsewhere is such a number.
 */
const struct rubato_run *rubato_reader_run(const rubato_reader *reader);
const struct rubato_rank *rubato_reader_rank(const rubato_reader *reader, size_t rank);
const struct rubato_site *rubato_reader_site(const rubato_reader *reader, size_t site);
const struct rubato_finding *rubato_reader_finding(const rubato_reader *reader, size_t finding);
const struct rubato_warning *rubato_reader_warning(const rubato_reader *reader, size_t warning);

/* Events known so far to be damaged or missing among those that cursors were opened for. */
uint64_t rubato_reader_lost_events(const rubato_reader *reader);

/* The rest needs a recording made with --trace, and takes bounded memory. */

struct rubato_event {
    size_t rank, thread, site;
    int64_t start_ns, duration_ns;
    uint64_t bytes; /* sent */
    int64_t peer;   /* a `number` in the rank's world, or -1 */
};

/* What is not selected is mostly not even read. */
struct rubato_filter {
    size_t first_rank, end_rank; /* from the first to before the second */
    int64_t start_ns, end_ns;    /* likewise, for the start of an event */
    const char *call;            /* or null for any */
};

/* clang-format off */
#define RUBATO_EVERYTHING {0, SIZE_MAX, INT64_MIN, INT64_MAX, NULL}
/* clang-format on */

typedef struct rubato_events rubato_events;

/* In order of rank, thread and time. A null filter selects everything. Null on failure. */
rubato_events *rubato_events_open(rubato_reader *reader, const struct rubato_filter *filter);

/* Null at the end. What any cursor gives lasts until it is asked again. */
const struct rubato_event *rubato_events_next(rubato_events *events);
void rubato_events_close(rubato_events *events);

/* An event that took part in a message or a wait. */
struct rubato_party {
    size_t rank, thread, site;
    int64_t start_ns, end_ns;
};

struct rubato_message {
    struct rubato_party send,
        receive; /* it left at the first's start, and came at the other's end */
    uint64_t bytes;
    uint32_t tag;
};

typedef struct rubato_messages rubato_messages;

/* Roughly in order of time. Null on failure. */
rubato_messages *rubato_messages_open(rubato_reader *reader);
const struct rubato_message *rubato_messages_next(rubato_messages *messages);
void rubato_messages_close(rubato_messages *messages);

struct rubato_wait {
    const char *kind; /* "late_sender", "late_receiver" or "collective" */
    struct rubato_party waiter, culprit;
    int64_t duration_ns;
};

typedef struct rubato_waits rubato_waits;

/* Likewise. */
rubato_waits *rubato_waits_open(rubato_reader *reader);
const struct rubato_wait *rubato_waits_next(rubato_waits *waits);
void rubato_waits_close(rubato_waits *waits);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
