/*
 * What a register or a word of memory holds: a polynomial in the parameters and the counters of
 * loops, or nothing known. Constants wrap as the processor's do. A value that varies is taken not
 * to overflow, as the language demands, so that sizes beyond any real array can be counted.
 */
#pragma once

#include "model/instruction.h"
#include "model/premise.h"

struct value {
    poly number;     /* signed; null if unknown */
    poly known_part; /* of an unknown sum, such as the array in `a + index[i]`; or null */
    uint8_t size;    /* how many of the low bytes that is */
    bool is_zero_above;
    uint8_t lost_at;     /* unknown only because of summing the loop at this depth, from 1; or 0 */
    uint16_t origins[2]; /* the objects whose data an unknown value came from, or 0 */
};

enum truth {
    IS_FALSE,
    IS_TRUE,
    IS_UNKNOWN,
};

struct value value_of(poly number, unsigned size);

/* An unknown value that came from both. */
struct value value_mixed(struct value a, struct value b);

bool value_same(struct value a, struct value b);

/* As so many bytes, or as fewer if the rest is unknown. */
struct value value_view(struct reasoning *reasoning, struct value value, unsigned size);

/* Null unless all of these bytes are known. */
poly value_number(struct reasoning *reasoning, struct value value, unsigned size);

/* Any operation that needs neither memory nor the flags. `depth` is that of the loops being summed.
 */
struct value value_compute(struct reasoning *reasoning, unsigned depth, enum operation operation,
                           unsigned size, struct value a, struct value b);

/* `flags` are the four slots from LEFT. */
enum truth value_test(struct reasoning *reasoning, enum condition condition,
                      const struct value *flags);
