#include "model/walk.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    STEPS_BETWEEN_CLOCKS = 256,
    DEEPEST_CALL = 200,
    MOST_CELLS = 2048,
};

struct basic_block *walk_refuse(struct walk *walk, uint64_t address, const char *format, ...)
{
    char message[sizeof walk->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct position at = image_position(walk->code->image, address);
    if (!strcmp(at.file, "?"))
        at = image_position(walk->code->image, walk->last_call);
    for (const struct frame *frame = walk->frame; frame && image_is_system_header(at.file);
         frame = frame->caller)
        at = image_position(walk->code->image, frame->call);
    if (walk_goes_on(walk)) {
        error_set(walk->error, "%s:%u: %s", at.file, at.line, message);
        walk->halt = REFUSED;
    }
    return NULL;
}

char *walk_name(const char *prefix, struct position position)
{
    const char *file = text_basename(position.file);
    char *name = memory_format("%s_%.*s_%u", prefix, (int)strcspn(file, "."), file, position.line);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    return name;
}

uint64_t walk_loop_address(struct image *image, const struct loop *loop)
{
    uint64_t found = loop->header->address;
    unsigned first = UINT32_MAX;
    FOR_EACH (each, &loop->header->flow->blocks) {
        const struct basic_block *block = *each;
        if (block->loop != loop || !block_is_exit(block))
            continue;
        unsigned line = image_position(image, block_last(block)->address).line;
        if (line && line < first) {
            first = line;
            found = block_last(block)->address;
        }
    }
    return found;
}

static struct value read_operand(const struct walk *walk, struct operand operand)
{
    return operand.slot == CONSTANT  ? value_of(poly_constant(operand.constant), 8)
           : operand.slot == UNKNOWN ? (struct value){0}
                                     : walk->state.slots[operand.slot];
}

/* Scalars on the stack and constants take no room worth counting. */
static void touch(struct walk *walk, unsigned object, poly address, poly bytes, bool is_store)
{
    if (object > STACK_OBJECT || address->variables & COUNTERS ||
        (is_store && bytes && poly_sample(bytes) > 64))
        tally_touch(&walk->tally,
                    (struct span){object, is_store, address, poly_add(address, bytes), bytes});
}

/* Whether a place that moves with a counter is in a table whose entries are known one by one. */
static bool is_in_table(struct walk *walk, const struct object *object, poly address, unsigned size)
{
    struct value stored;
    size_t room;
    bool is_fixed = false;
    for (unsigned counter = FIRST_COUNTER; counter < FIRST_COUNTER + walk->depth; counter++)
        address = poly_coefficient(address, counter, 0);
    if (!poly_far(address))
        image_bytes(walk->code->image, (uint64_t)poly_sample(address), &room, &is_fixed);
    return is_fixed || (object->content == PARAMETERS && !object->is_overwritten) ||
           (state_load(&walk->state, state_cell(address, size, (struct value){0}), &stored) &&
            stored.number);
}

/* It may be wider than was asked for, since cutting it can cost a period that no use needs. */
static struct value load(struct walk *walk, struct value address, unsigned size)
{
    if (!address.number)
        return (struct value){.lost_at = address.lost_at};
    unsigned number = inputs_owner(walk->inputs, address.number);
    touch(walk, number, address.number, poly_constant(size), false);
    const struct object *object = &walk->inputs->objects.items[number];
    struct value data = {.origins = {number > STACK_OBJECT ? (uint16_t)number : 0}}, stored;
    bool is_stated = object->content != OPAQUE && object->content != PARAMETERS;
    if (!is_stated && address.number->variables & COUNTERS &&
        is_in_table(walk, object, address.number, size))
        return (struct value){
            .lost_at = (uint8_t)(32 - __builtin_clz(address.number->variables & COUNTERS) -
                                 FIRST_COUNTER)};
    if (!is_stated && state_load(&walk->state, state_cell(address.number, size, data), &stored))
        return stored.number ? stored : value_mixed(stored, data);
    if (object->is_overwritten && object->content == PARAMETERS)
        return data;
    return inputs_read(walk->inputs, address.number, size);
}

static bool is_scalar_data(struct object *object)
{
    return !object->type.addr || (dwarf_bytesize(&object->type) > 0 &&
                                  !dwarf_haschildren(&object->type) && !object->is_scalar);
}

static void store(struct walk *walk, struct value place, unsigned size, struct value value)
{
    poly address = place.number;
    if (!address) {
        walk_note_frame(walk);
        walk_overwrite(walk, place.known_part, size);
        return;
    }
    unsigned number = inputs_owner(walk->inputs, address);
    struct object *object = &walk->inputs->objects.items[number];
    touch(walk, number, address, poly_constant(size), true);
    struct cell cell = state_cell(address, size, value_view(walk->reasoning, value, size));
    bool is_array = number > STACK_OBJECT && poly_far(address) && is_scalar_data(object);
    if (address->variables & COUNTERS || (is_array && !value.number) ||
        (is_array && walk->state.cells.count > MOST_CELLS)) {
        object->is_overwritten = true;
        if (walk->state.cells.count)
            state_blur(&walk->state, poly_plus(address, 1 - (wide)(number == STACK_OBJECT ? 1 : 8)),
                       poly_plus(address, size));
    } else {
        state_store(&walk->state, cell);
    }
}

void walk_bulk(struct walk *walk, const struct basic_block *block, struct value address, poly bytes,
               bool is_store)
{
    if (!bytes) {
        walk->halt = walk->depth ? TOO_VAGUE : walk->halt;
        walk->vague_at = walk->depth;
        walk_refuse(walk, walk->last_call,
                    "the size of this copy or fill depends on data; model a function that takes it "
                    "as an argument");
        return;
    }
    tally_count(&walk->tally,
                (struct entry){block, is_store ? BULK_STORED : BULK_LOADED, NULL, bytes});
    if (!address.number)
        return;
    unsigned number = inputs_owner(walk->inputs, address.number);
    touch(walk, number, address.number, bytes, is_store);
    for (unsigned cache = 0; cache < CACHES; cache++)
        tally_count(&walk->tally,
                    (struct entry){NULL, FIRST_TRAFFIC + 2 * cache + is_store, NULL, bytes});
    if (is_store) {
        walk->inputs->objects.items[number].is_overwritten = true;
        state_blur(&walk->state, address.number, poly_add(address.number, bytes));
    }
}

static void take_step(struct walk *walk, const struct step *step)
{
    struct reasoning *reasoning = walk->reasoning;
    struct value a = read_operand(walk, step->a), b = read_operand(walk, step->b);
    struct value *to = &walk->state.slots[step->to];
    enum operation operation = step->operation;
    if (operation == LOAD || operation == STORE) {
        struct value address = value_compute(reasoning, walk->depth, ADD, 8, a, b);
        address.number = address.size == 8 ? address.number : NULL;
        if (operation == LOAD)
            *to = load(walk, address, step->size);
        else
            store(walk, address, step->size, *to);
        return;
    }
    if (operation == SELECT) {
        const struct value *flags = &walk->state.slots[LEFT];
        enum truth truth = value_test(reasoning, step->condition, flags);
        struct value either = value_mixed(value_mixed(a, b), value_mixed(flags[0], flags[1]));
        either.known_part = value_mixed(a, b).known_part;
        a = truth == IS_TRUE ? a : truth == IS_FALSE ? b : either;
        operation = MOVE;
    } else if ((operation == XOR || operation == SUBTRACT) && step->a.slot == step->b.slot &&
               step->a.slot < SLOTS) {
        a = b = value_of(poly_constant(0), 8);
    }
    *to = value_compute(reasoning, walk->depth, operation, step->size, a,
                        operation == MOVE_INTO ? *to : b);
}

/* `rep movs` and `rep stos` of x86. */
static void take_string(struct walk *walk, const struct basic_block *block,
                        const struct instruction *instruction)
{
    enum {
        COUNT = 1,
        FROM = 6,
        TO = 7
    };
    struct value *slots = walk->state.slots;
    poly bytes =
        poly_scale(value_number(walk->reasoning, slots[COUNT], 8), instruction->access_bytes, 1);
    walk->last_call = instruction->address;
    for (unsigned pointer = instruction->costs[LOADS] ? FROM : TO; pointer <= TO; pointer++) {
        walk_bulk(walk, block, slots[pointer], poly_plus(bytes, -instruction->access_bytes),
                  pointer == TO);
        slots[pointer].number = poly_add(slots[pointer].number, bytes);
    }
    slots[COUNT] = value_of(poly_constant(0), 8);
}

static void move_stack(struct walk *walk, int direction)
{
    const struct architecture *architecture = image_architecture(walk->code->image);
    struct value *top = &walk->state.slots[architecture->stack];
    top->number = poly_plus(top->number, (wide)direction * architecture->pushed_by_call);
    if (direction > 0)
        state_pop(&walk->state, top->number);
}

static bool is_too_vague(struct walk *walk, struct value value)
{
    if (value.lost_at && walk_goes_on(walk)) {
        walk->halt = TOO_VAGUE;
        walk->vague_at = value.lost_at;
    }
    return value.lost_at;
}

/* Goes to the target of a call or a computed jump, and on to its return. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_CALL */
static void enter(struct walk *walk, const struct basic_block *block,
                  const struct instruction *instruction)
{
    struct value target = read_operand(walk, instruction->target);
    if (is_too_vague(walk, target))
        return;
    if (!poly_is_constant(target.number)) {
        walk_refuse(walk, instruction->address,
                    "where this goes depends on data (a function pointer, a virtual function or a "
                    "switch); model the function that is called, or compile a switch with "
                    "-fno-jump-tables");
        return;
    }
    uint64_t address = (uint64_t)poly_offset(target.number);
    const char *import = image_import(walk->code->image, address);
    if (import) {
        walk_import(walk, block, import);
        move_stack(walk, 1);
    } else if (walk->calls == DEEPEST_CALL) {
        walk_refuse(walk, instruction->address,
                    "calls or jump tables nest more than %d deep; write "
                    "the recursion as a loop, or compile a switch with -fno-jump-tables",
                    DEEPEST_CALL);
    } else {
        walk_function(walk, address);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
void walk_function(struct walk *walk, uint64_t entry)
{
    const struct architecture *architecture = image_architecture(walk->code->image);
    struct frame *caller = walk->frame;
    struct frame frame = {
        caller, entry, walk->last_call, code_flow(walk->code, entry),
        poly_plus(walk->state.slots[architecture->stack].number, architecture->pushed_by_call)};
    walk->frame = &frame;
    walk->calls++;
    walk_follow(walk, frame.flow->blocks.items[0], NULL, NULL);
    walk->calls--;
    walk->frame = caller;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static struct basic_block *leave(struct walk *walk, struct basic_block *block,
                                 const struct loop *loop)
{
    const struct instruction *last = block_last(block);
    if (last->transfer == BRANCHES) {
        const struct value *flags = &walk->state.slots[last->flags];
        enum truth truth = value_test(walk->reasoning, last->condition, flags);
        if (truth != IS_UNKNOWN)
            return block->next[truth];
        struct value tested = value_mixed(flags[0], flags[1]);
        return is_too_vague(walk, tested) ? NULL : walk_choose(walk, block, loop, tested);
    }
    if (last->transfer == TRAPS)
        return walk_refuse(walk, last->address,
                           last->costs[INSTRUCTIONS] || last->length > 1
                               ? "with these values the program stops here; give others with --set"
                               : "an instruction here is not known; compile for an older "
                                 "processor, and without SVE");
    if (last->transfer == RETURNS)
        move_stack(walk, 1);
    if (last->transfer == JUMPS && image_symbol(walk->code->image, last->address))
        walk->last_call = last->address;
    if (last->transfer == JUMPS && !block->next[1])
        enter(walk, block, last);
    return block->next[last->transfer == JUMPS];
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
struct basic_block *walk_block(struct walk *walk, struct basic_block *block,
                               const struct loop *loop)
{
    walk->steps += block->instructions.count;
    if (walk->steps % STEPS_BETWEEN_CLOCKS < block->instructions.count && clock() > walk->deadline)
        return walk_refuse(
            walk,
            walk->nest ? walk_loop_address(walk->code->image, walk->laps[walk->nest - 1].loop)
                       : block->address,
            "this cannot be counted: its iterations or calls follow no formula, and are too "
            "many to take one by one; give smaller values, or model a function that it calls");
    tally_count(&walk->tally, (struct entry){block, RUNS, NULL, poly_constant(0), 1});
    FOR_EACH (instruction, &block->instructions) {
        for (unsigned i = 0; i < instruction->step_count; i++)
            take_step(walk, &instruction->steps[i]);
        if (instruction->repeats && instruction->costs[STORES])
            take_string(walk, block, instruction);
        if (instruction->transfer == CALLS && walk_goes_on(walk)) {
            uint64_t path = walk->path;
            walk->path = path * 1000003 + instruction->address;
            walk->last_call = instruction->address;
            walk_note_frame(walk);
            move_stack(walk, -1);
            enter(walk, block, instruction);
            walk->path = path;
        }
    }
    return walk_goes_on(walk) ? leave(walk, block, loop) : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
struct basic_block *walk_follow(struct walk *walk, struct basic_block *block,
                                const struct loop *loop, const struct basic_block *until)
{
    while (block && walk_goes_on(walk)) {
        if (block == until || !loop_contains(loop, block) || (loop && block == loop->header))
            return block;
        bool is_header = block->loop && block->loop->header == block;
        block = is_header ? walk_repeat(walk, block->loop) : walk_block(walk, block, loop);
    }
    return NULL;
}
