/* What a stretch of the program adds up to: runs of blocks, and the memory that it touches. */
#pragma once

#include "model/flow.h"
#include "model/polynomial.h"

enum {
    CACHES = 3
};

enum measure {
    RUNS,
    IMPORT_CALLS,
    BULK_LOADED, /* bytes, by memcpy and the like */
    BULK_STORED,
    FIRST_TRAFFIC, /* bytes that miss each cache, loaded and stored; these have no block */
};

struct entry {
    const struct basic_block *block;
    unsigned measure;
    const char *import;
    poly amount;
    uint64_t pending; /* more of it, since adding polynomials is slow */
};

/* The part of an object that is loaded, or stored. */
struct span {
    unsigned object;
    bool is_store;
    poly low, high, bytes;
};

struct tally {
    ARRAY(struct entry) entries;
    ARRAY(struct span) spans;
};

void tally_count(struct tally *tally, struct entry entry);
void tally_touch(struct tally *tally, struct span span);
poly entry_total(const struct entry *entry);

/* Adds a part, which is used up, so many times. */
void tally_add(struct tally *tally, struct tally *part, poly weight);

/* Turns one iteration into all from 0 to `last`. `caches` are sizes in bytes. */
void tally_sum(struct tally *tally, unsigned counter, poly last, const double *caches);

/* The bytes that are touched at the sample, each counted once. */
double tally_footprint(const struct tally *tally);
poly span_footprint(const struct span *span);

void tally_free(struct tally *tally);
