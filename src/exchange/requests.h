/* Gives another tool's requests, which may be addresses or count for ever, small numbers. */
#pragma once

#include "base/index.h"
#include "format/chunk.h"

struct request {
    uint64_t id;
    uint32_t number; /* 0 for none */
    bool is_receive;
};

/* Those of one thread. Zeroed at first, but for `last_number`, up to which others have them. */
struct requests {
    uint32_t last_number;
    struct index keys;
    ARRAY(struct request) known;
    ARRAY(uint32_t) spare;
    size_t open, open_receives;
};

/* The id is not open. Returns its number, or 0 if too many are. */
uint32_t requests_open(struct requests *requests, uint64_t id, bool is_receive);

/* Its number is 0 if it was not open. */
struct request requests_close(struct requests *requests, uint64_t id);

void requests_free(struct requests *requests);
