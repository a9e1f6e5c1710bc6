/*
 * Writes one process of a recording from a list of its calls: the trace, and the totals and windows
 * that the recorder would have kept. Its lanes are given one after the other, each in order of
 * time.
 */
#pragma once

#include "base/error.h"
#include "format/chunk.h"

struct transcript;

/* Several may write to one directory at once. `writer` is not 0, and tells them apart. */
struct transcript *transcript_begin(const char *directory, const char *host, uint64_t writer);

/* Returns the site's id. The texts must outlive the transcript. */
uint32_t transcript_site(struct transcript *transcript, struct site_row site);

struct transcribed_call {
    uint32_t site;
    nanoseconds start, end;
    uint64_t bytes; /* sent */
    bool is_sized;  /* `bytes` is known */
    const struct transfer_row *transfers;
    size_t transfer_count;
};

void transcript_begin_lane(struct transcript *transcript, nanoseconds start);

/* Returns false once writing has failed. */
bool transcript_call(struct transcript *transcript, const struct transcribed_call *call);
void transcript_end_lane(struct transcript *transcript, nanoseconds end);

/*
 * Frees the transcript. `identity` has the rows that describe the process, its zones and its end,
 * or is null to write nothing more.
 */
bool transcript_end(struct transcript *transcript, const struct tables *identity,
                    struct error *error);
