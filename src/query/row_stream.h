/* The rows of a large table that pass a filter, in order, while all cores decode those to come. */
#pragma once

#include "query/table.h"

struct row_stream;

/* Takes over the formula. */
struct row_stream *row_stream_open(struct relation *relation, column_set wanted,
                                   struct formula formula, bool shows_progress);

/* Some rows, which last until the next ones are asked for. */
struct passed {
    const struct rows *rows;
    const uint32_t *numbers; /* of those that passed */
    size_t count;            /* 0 at the end */
};

struct passed row_stream_next(struct row_stream *stream);
void row_stream_close(struct row_stream *stream);
