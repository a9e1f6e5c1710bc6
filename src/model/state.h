/* The registers, and the words of memory that the function has written at fixed places. */
#pragma once

#include "model/value.h"

struct cell {
    poly base; /* of its address */
    int64_t offset;
    unsigned size;
    struct value value;
};

struct state {
    struct value slots[SLOTS];
    ARRAY(struct cell) cells;
};

struct state state_copy(const struct state *state);
void state_free(struct state *state);

struct cell state_cell(poly address, unsigned size, struct value value);

/* False if none of its bytes was written. */
bool state_load(const struct state *state, struct cell wanted, struct value *value);

void state_store(struct state *state, struct cell cell);

/* Makes the cells unknown that start between two addresses of one object, as at the sample. */
void state_blur(struct state *state, poly low, poly high);

/* The same, but pointers to arrays stay. */
void state_forget_numbers(struct state *state, poly low, poly high);

/* Makes the numbers unknown that lie one after another from that address. */
void state_forget_run(struct state *state, poly address);

/* Drops what lies below the top of the stack. */
void state_pop(struct state *state, poly top);

/* Keeps what both agree on. */
void state_merge(struct state *state, const struct state *other);

/* Slots and cells in one numbering. Temporaries are left out. */
static inline size_t state_size(const struct state *state)
{
    return FIRST_TEMPORARY + state->cells.count; /* NOLINT(clang-analyzer-core.NullDereference) */
}

struct value *state_value(struct state *state, size_t number);

/* What another state has in that place, or null. */
const struct value *state_counterpart(const struct state *state, size_t number,
                                      const struct state *other);
