/*
 * Writes whose place is not known exactly: to `count[key[i]]`, or by a library through a pointer.
 * What was known of the whole variable is forgotten, so that no loop takes a stale bound from it.
 */
#include "model/walk.h"

#include <dwarf.h>

/* Registers as DWARF numbers them. */
enum {
    X86_FRAME = 6,
    X86_STACK = 7,
    ARM64_FRAME = 29,
    ARM64_STACK = 31,
};

void walk_note_frame(struct walk *walk)
{
    const struct architecture *architecture = image_architecture(walk->code->image);
    walk->frame->stack_pointer = walk->state.slots[architecture->stack].number;
    walk->frame->frame_pointer = walk->state.slots[architecture->frame].number;
}

static poly held_in(const struct walk *walk, const struct frame *frame, int number)
{
    bool is_arm64 = image_architecture(walk->code->image) == &ARM64;
    return number == (is_arm64 ? ARM64_STACK : X86_STACK)   ? frame->stack_pointer
           : number == (is_arm64 ? ARM64_FRAME : X86_FRAME) ? frame->frame_pointer
                                                            : NULL;
}

/* Null unless the attribute is one fixed place on the stack. */
static poly place_of(const struct walk *walk, const struct frame *frame, Dwarf_Die *die,
                     unsigned name, poly base)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *step;
    size_t count;
    if (!dwarf_attr(die, name, &attribute) || dwarf_getlocation(&attribute, &step, &count) ||
        count != 1)
        return NULL;
    if (step->atom == DW_OP_call_frame_cfa)
        return frame->top;
    if (name == DW_AT_frame_base)
        return held_in(walk, frame, step->atom - DW_OP_reg0);
    base = step->atom == DW_OP_fbreg ? base : held_in(walk, frame, step->atom - DW_OP_breg0);
    return poly_plus(base, (int64_t)step->number);
}

/* A pointer into a structure is taken to stand for that field alone. False if no variable is there.
 */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the source's scopes */
static bool forget_local(struct walk *walk, const struct frame *frame, Dwarf_Die *scope, poly base,
                         poly address, unsigned index_size)
{
    Dwarf_Die die, type;
    Dwarf_Word size;
    bool found = false;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            found |= forget_local(walk, frame, &die, base, address, index_size);
        poly start =
            tag == DW_TAG_variable ? place_of(walk, frame, &die, DW_AT_location, base) : NULL;
        if (!start || !inputs_type(&die, &type) || dwarf_aggregate_size(&type, &size))
            continue;
        bool is_array = dwarf_tag(&type) == DW_TAG_array_type;
        wide inside = poly_sample(address) - poly_sample(start);
        /* `a[k - 1]` is an index added to the place before the array. */
        if (inside < (is_array ? -(wide)index_size : 0) || inside >= size)
            continue;
        found = true;
        if (is_array || index_size || !inside)
            state_forget_numbers(&walk->state, is_array ? start : address, poly_plus(start, size));
    }
    return found;
}

static bool forget_on_stack(struct walk *walk, poly address, unsigned index_size)
{
    for (const struct frame *frame = walk->frame; frame; frame = frame->caller) {
        Dwarf_Die *function = &frame->flow->function;
        if (poly_sample(address) < poly_sample(frame->top) &&
            (function->addr || image_function_at(walk->code->image, frame->entry, function)) &&
            forget_local(walk, frame, function,
                         place_of(walk, frame, function, DW_AT_frame_base, NULL), address,
                         index_size))
            return true;
    }
    return false;
}

void walk_overwrite(struct walk *walk, poly address, unsigned index_size)
{
    if (!address || !walk->state.cells.count)
        return;
    if (!poly_far(address)) {
        const struct symbol *symbol =
            image_symbol(walk->code->image, (uint64_t)poly_sample(address));
        if (symbol)
            state_forget_numbers(&walk->state, poly_constant(symbol->address),
                                 poly_constant((wide)symbol->address + symbol->size));
    } else if (poly_far(address) != STACK_OBJECT) {
        state_forget_numbers(&walk->state, address, poly_plus(address, INT64_MAX));
    } else if (!forget_on_stack(walk, address, index_size) && index_size) {
        state_forget_run(&walk->state, address); /* Clang gives some arrays no place */
    }
}
