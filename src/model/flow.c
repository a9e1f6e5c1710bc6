#include "model/flow.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_STUB = 4 /* instructions */
};

static struct instruction decode(const struct code *code, uint64_t address)
{
    struct instruction instruction = {address};
    size_t size;
    bool is_fixed;
    const uint8_t *bytes = image_bytes(code->image, address, &size, &is_fixed);
    if (!bytes || !image_architecture(code->image)->decode(bytes, size, &instruction))
        instruction = (struct instruction){address, 1, TRAPS};
    return instruction;
}

/* Follows the constants that make the address of a slot of the global offset table. */
static const char *import_loaded(const struct code *code, const struct instruction *instruction,
                                 uint64_t *sum)
{
    for (const struct step *step = instruction->steps;
         step < instruction->steps + instruction->step_count; step++) {
        uint64_t value;
        *sum += (uint64_t)((step->a.slot == CONSTANT ? step->a.constant : 0) +
                           (step->b.slot == CONSTANT ? step->b.constant : 0));
        if (step->operation == LOAD && image_relocation(code->image, *sum, &value))
            return image_import(code->image, value);
    }
    return NULL;
}

static const char *stub_import(const struct code *code, uint64_t address)
{
    const struct symbol *symbol = image_symbol(code->image, address);
    const char *name = NULL;
    uint64_t sum = 0;
    for (int i = 0; !symbol && !name && i < LONGEST_STUB; i++) {
        struct instruction instruction = decode(code, address);
        name = import_loaded(code, &instruction, &sum);
        if (instruction.transfer != GOES_ON)
            break;
        address += instruction.length;
    }
    return name;
}

const char *code_import(struct code *code, const struct instruction *call)
{
    uint64_t sum = 0;
    if (call->transfer != CALLS && call->transfer != JUMPS)
        return NULL;
    return call->target.slot == CONSTANT ? stub_import(code, (uint64_t)call->target.constant)
                                         : import_loaded(code, call, &sum);
}

static bool never_returns(struct code *code, const struct instruction *call)
{
    static const char *const NAMES[] = {"abort",          "exit",        "_exit",
                                        "__assert_fail",  "__cxa_throw", "__stack_chk_fail",
                                        "_Unwind_Resume", "MPI_Abort",   "_ZSt9terminatev"};
    const char *name = code_import(code, call);
    for (size_t i = 0; name && i < COUNT_OF(NAMES); i++)
        if (!strcmp(name, NAMES[i]))
            return true;
    return (name && strstr(name, "__throw_")) ||
           image_symbol(code->image, call->address) !=
               image_symbol(code->image, call->address + call->length);
}

struct survey {
    struct code *code;
    struct flow *flow;
    struct lookup instructions, blocks;
    ARRAY(struct basic_block *) waiting;
};

static struct basic_block *block_at(struct survey *survey, uint64_t address)
{
    struct basic_block *block = lookup_get(&survey->blocks, address);
    if (!block) {
        block = memory_zeroed(1, sizeof *block);
        *block = (struct basic_block){address, .flow = survey->flow};
        lookup_set(&survey->blocks, address, block);
        *ARRAY_ADD(&survey->waiting) = block;
    }
    return block;
}

static bool ends_block(const struct instruction *instruction)
{
    return instruction->transfer != GOES_ON && instruction->transfer != CALLS;
}

static void discover(struct survey *survey, uint64_t address)
{
    while (!lookup_get(&survey->instructions, address)) {
        struct instruction *found = memory_zeroed(1, sizeof *found);
        *found = decode(survey->code, address);
        lookup_set(&survey->instructions, address, found);
        address += found->length;
        if (found->transfer == CALLS && never_returns(survey->code, found))
            found->transfer = TRAPS;
        if (found->transfer == BRANCHES)
            block_at(survey, address);
        if ((found->transfer == BRANCHES || found->transfer == JUMPS) &&
            found->target.slot == CONSTANT)
            block_at(survey, (uint64_t)found->target.constant);
        if (ends_block(found))
            return;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): at most as deep as a function has blocks */
static void fill(struct survey *survey, struct basic_block *block)
{
    uint64_t address = block->address;
    const struct instruction *last;
    do {
        last = lookup_get(&survey->instructions, address);
        *ARRAY_ADD(&block->instructions) = *last;
        address += last->length;
    } while (!ends_block(last) && !lookup_get(&survey->blocks, address));
    if (!ends_block(last) || last->transfer == BRANCHES)
        block->next[0] = block_at(survey, address);
    if ((last->transfer == BRANCHES || last->transfer == JUMPS) && last->target.slot == CONSTANT)
        block->next[1] = block_at(survey, (uint64_t)last->target.constant);
    for (int side = 0; side < 2; side++) {
        if (block->next[side])
            *ARRAY_ADD(&block->next[side]->earlier) = block;
        if (block->next[side] && !block->next[side]->instructions.count)
            fill(survey, block->next[side]);
    }
    block->order = survey->waiting.count - ++survey->flow->blocks.count;
    survey->flow->blocks.items[block->order] = block;
}

bool loop_contains(const struct loop *loop, const struct basic_block *block)
{
    const struct loop *own = block->loop;
    while (own && own != loop)
        own = own->parent;
    return own == loop;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static void spread(const struct basic_block *block, const struct loop *within, bool backwards,
                   bool *seen)
{
    if (!block || seen[block->order] || !loop_contains(within, block))
        return;
    seen[block->order] = true;
    for (size_t i = 0; i < (backwards ? block->earlier.count : 2); i++)
        spread(backwards ? block->earlier.items[i] : block->next[i], within, backwards, seen);
}

static bool *flags_for(const struct flow *flow, const struct basic_block *set)
{
    bool *flags = memory_zeroed(flow->blocks.count, sizeof *flags);
    if (set)
        flags[set->order] = true;
    return flags;
}

bool *block_reach(const struct basic_block *start, const struct basic_block *barrier,
                  const struct basic_block *other)
{
    bool *seen = flags_for(start->flow, barrier);
    if (other)
        seen[other->order] = true;
    spread(start, NULL, false, seen);
    if (barrier)
        seen[barrier->order] = false;
    if (other)
        seen[other->order] = false;
    return seen;
}

/* A loop is what lies on a cycle through its header that avoids the header of the one around it. */
static void find_loop(struct flow *flow, struct basic_block *header)
{
    struct loop *parent = header->loop;
    bool *ahead = flags_for(flow, parent ? parent->header : NULL);
    bool *behind = flags_for(flow, parent ? parent->header : NULL), is_cycle = false;
    spread(header, parent, false, ahead);
    spread(header, parent, true, behind);
    if (parent)
        ahead[parent->header->order] = false;
    FOR_EACH (earlier, &header->earlier)
        is_cycle |= ahead[(*earlier)->order];
    if (is_cycle) {
        struct loop *loop = *ARRAY_ADD(&flow->loops) = memory_zeroed(1, sizeof *loop);
        *loop = (struct loop){header, parent};
        for (size_t i = 0; i < flow->blocks.count; i++)
            if (ahead[i] && behind[i])
                flow->blocks.items[i]->loop = loop;
    }
    free(ahead);
    free(behind);
}

static bool returns(const struct basic_block *block)
{
    return !block->next[0] && !block->next[1] && block_last(block)->transfer != TRAPS;
}

static void find_structure(struct flow *flow)
{
    bool *lives = flags_for(flow, NULL);
    FOR_EACH (block, &flow->blocks) {
        bool is_target = false;
        FOR_EACH (earlier, &(*block)->earlier)
            is_target |= (*earlier)->order >= (*block)->order;
        if (is_target)
            find_loop(flow, *block);
        if (returns(*block))
            spread(*block, NULL, true, lives);
    }
    FOR_EACH (block, &flow->blocks)
        (*block)->is_doomed = !lives[(*block)->order];
    free(lives);
}

static bool is_unavoidable(const struct basic_block *from, const struct basic_block *passed)
{
    bool *seen = block_reach(from, passed, NULL), escapes = false;
    FOR_EACH (block, &from->flow->blocks)
        escapes |= *block && seen[(*block)->order] && returns(*block);
    free(seen);
    return !escapes;
}

struct basic_block *block_join(struct basic_block *block)
{
    if (block->knows_join)
        return block->join;
    block->knows_join = true;
    FOR_EACH (other, &block->flow->blocks)
        if (*other && *other != block && is_unavoidable(block, *other) &&
            (!block->join || is_unavoidable(*other, block->join)))
            block->join = *other;
    return block->join;
}

struct flow *code_flow(struct code *code, uint64_t entry)
{
    struct flow *flow = lookup_get(&code->flows, entry);
    if (flow)
        return flow;
    flow = memory_zeroed(1, sizeof *flow);
    lookup_set(&code->flows, entry, flow);
    struct survey survey = {code, flow};
    struct basic_block *first = block_at(&survey, entry);
    for (size_t i = 0; i < survey.waiting.count; i++)
        discover(&survey, survey.waiting.items[i]->address);
    flow->blocks.items = memory_zeroed(survey.waiting.count, sizeof first);
    fill(&survey, first);
    find_structure(flow);
    for (size_t i = 0; i < survey.instructions.capacity; i++)
        free(survey.instructions.entries[i].value);
    free(survey.instructions.entries);
    free(survey.blocks.entries);
    free(survey.waiting.items);
    return flow;
}

void code_free(struct code *code)
{
    for (size_t i = 0; i < code->flows.capacity; i++) {
        struct flow *flow = code->flows.entries[i].value;
        if (!flow)
            continue;
        FOR_EACH (block, &flow->blocks) {
            free((*block)->instructions.items);
            free((*block)->earlier.items);
            free(*block);
        }
        FOR_EACH (loop, &flow->loops)
            free(*loop);
        free(flow->blocks.items);
        free(flow->loops.items);
        free(flow);
    }
    free(code->flows.entries);
}
