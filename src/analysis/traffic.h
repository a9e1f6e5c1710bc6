/* The communication matrix: how many bytes each rank sent to each other. */
#pragma once

#include "analysis/study.h"

struct flow {
    uint64_t messages, bytes;
};

struct traffic {
    size_t block;       /* neighbouring ranks of the study's list that are summed as one */
    size_t side;        /* how many blocks there are */
    struct flow *flows; /* a row for each sending block; the caller's to free */
    struct flow total;  /* of those */

    /* Sent by calls for which no peer is recorded, such as collectives, or to a missing rank. */
    uint64_t unaddressed_bytes;
};

/* With blocks large enough for `side` to be at most `longest_side`. */
struct traffic traffic_read(const struct study *study, size_t longest_side);
