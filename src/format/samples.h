/*
 * Samples of counters, packed into the text of a `sample_batch` row. As one text they cost a reader
 * that does not want them nothing. Nothing here allocates.
 */
#pragma once

#include "base/units.h"

#include <stdbool.h>
#include <string.h>

struct packed_sample {
    uint32_t event;
    uint32_t lane, cpu; /* plus one; no lane is the whole process */
    uint32_t task;      /* that had just ended, or 0 */
    nanoseconds time;
    double value;
};

enum {
    PACKED_SAMPLE_LIMIT = 48 /* bytes, with the 0 that ends the text */
};

/* A place in a batch. `time` starts at 0, and is that of the sample before. */
struct sample_writer {
    char *at;
    nanoseconds time;
};

struct sample_reader {
    const char *at;
    nanoseconds time;
};

/* Leaves the text ended. The value must be finite. */
void sample_pack(struct sample_writer *writer, const struct packed_sample *sample);

/* Returns false at the end, and at what is no sample. */
bool sample_unpack(struct sample_reader *reader, struct packed_sample *sample);

/* A double as a number of the format. With its bytes reversed, a round one is small. */
static inline uint64_t number_of_real(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return __builtin_bswap64(bits);
}

static inline double real_of_number(uint64_t number)
{
    uint64_t bits = __builtin_bswap64(number);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}
