#include "model/state.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

struct state state_copy(const struct state *state)
{
    struct state copy = *state;
    copy.cells.capacity = state->cells.count + 1;
    copy.cells.items = memory_resize(NULL, copy.cells.capacity, sizeof(struct cell));
    if (state->cells.count)
        memcpy(copy.cells.items, state->cells.items, state->cells.count * sizeof(struct cell));
    return copy;
}

void state_free(struct state *state)
{
    free(state->cells.items);
    state->cells = (typeof(state->cells)){0};
}

struct cell state_cell(poly address, unsigned size, struct value value)
{
    return (struct cell){poly_plus(address, -poly_offset(address)), (int64_t)poly_offset(address),
                         size, value};
}

static bool overlap(const struct cell *a, const struct cell *b)
{
    return a->base == b->base && a->offset < (wide)b->offset + b->size &&
           b->offset < (wide)a->offset + a->size;
}

/* A store makes the cells that it overlaps unknown, so at most one of them is known. */
bool state_load(const struct state *state, struct cell wanted, struct value *value)
{
    bool found = false;
    *value = (struct value){0};
    FOR_EACH (cell, &state->cells) {
        if (!overlap(cell, &wanted))
            continue;
        found = true;
        if (cell->value.number && cell->offset == wanted.offset) {
            *value = cell->value;
            value->is_zero_above &= cell->size >= wanted.size;
            break;
        }
        *value = value_mixed(*value, cell->value);
    }
    return found;
}

void state_store(struct state *state, struct cell cell)
{
    bool is_placed = false;
    FOR_EACH (old, &state->cells) {
        if (!overlap(old, &cell))
            continue;
        bool is_same = old->offset == cell.offset && old->size == cell.size;
        old->value = is_same ? cell.value : (struct value){0};
        is_placed |= is_same;
    }
    if (!is_placed)
        *ARRAY_ADD(&state->cells) = cell;
}

static void blur(struct state *state, poly low, poly high, bool keeps_pointers)
{
    FOR_EACH (cell, &state->cells) {
        wide at = poly_sample(cell->base) + cell->offset;
        if (low && high && poly_far(cell->base) == poly_far(low) && at >= poly_sample(low) &&
            at < poly_sample(high) && !(keeps_pointers && poly_far(cell->value.number)))
            cell->value = (struct value){0};
    }
}

void state_blur(struct state *state, poly low, poly high)
{
    blur(state, low, high, false);
}

void state_forget_numbers(struct state *state, poly low, poly high)
{
    blur(state, low, high, true);
}

void state_forget_run(struct state *state, poly address)
{
    struct cell next = state_cell(address, 1, (struct value){0});
    for (size_t i = 0; i < state->cells.count;) {
        struct cell *cell = &state->cells.items[i++];
        if (overlap(cell, &next) && cell->value.number && !poly_far(cell->value.number)) {
            cell->value = (struct value){0};
            next.offset = cell->offset + cell->size;
            i = 0;
        }
    }
}

void state_pop(struct state *state, poly top)
{
    size_t kept = 0;
    FOR_EACH (cell, &state->cells)
        if (!top || poly_far(cell->base) != poly_far(top) ||
            poly_sample(cell->base) + cell->offset >= poly_sample(top))
            state->cells.items[kept++] = *cell;
    state->cells.count = kept;
}

struct value *state_value(struct state *state, size_t number)
{
    return number < FIRST_TEMPORARY ? &state->slots[number]
                                    : &state->cells.items[number - FIRST_TEMPORARY].value;
}

const struct value *state_counterpart(const struct state *state, size_t number,
                                      const struct state *other)
{
    if (number < FIRST_TEMPORARY)
        return &other->slots[number];
    const struct cell *cell = &state->cells.items[number - FIRST_TEMPORARY];
    FOR_EACH (found, &other->cells)
        if (found->base == cell->base && found->offset == cell->offset && found->size == cell->size)
            return &found->value;
    return NULL;
}

void state_merge(struct state *state, const struct state *other)
{
    for (size_t i = 0; i < state_size(state); i++) {
        struct value *own = state_value(state, i);
        const struct value *theirs = state_counterpart(state, i, other);
        if (!theirs || !own->number || !value_same(*own, *theirs))
            *own = value_mixed(*own, theirs ? *theirs : *own);
    }
    for (size_t i = FIRST_TEMPORARY; i < state_size(other); i++)
        if (!state_counterpart(other, i, state)) {
            struct cell cell = other->cells.items[i - FIRST_TEMPORARY];
            state_store(state, (struct cell){cell.base, cell.offset, cell.size});
        }
}
