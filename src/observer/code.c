#include "observer/code.h"

#include "base/hash.h"
#include "observer/module.h"

#include <string.h>

enum {
    DEEPEST = 64,
    LIBC_DEPTH = 8,      /* frames between a system call and the function that the program called */
    STATIC_MAPPINGS = 3, /* a program with so few has libc linked in */
};

/* Above it are ARM's pointer signatures. */
static const uint64_t ADDRESS_MASK = (UINT64_C(1) << 48) - 1;

struct place {
    struct module *module; /* null outside every file */
    uint64_t address;
};

void code_map(struct code *code, mapping_list *mappings, struct mapping where, const char *path)
{
    if (path[0] != '[' && (path[0] != '/' || path[1] == '/')) /* perf says //anon */
        return;
    uint64_t key = hash_text(path, 0);
    where.module = lookup_get(&code->modules, key);
    if (!where.module)
        lookup_set(&code->modules, key, where.module = module_new(path));
    size_t kept = 0;
    FOR_EACH (earlier, mappings)
        if (earlier->start < where.start || earlier->end > where.end)
            mappings->items[kept++] = *earlier;
    mappings->count = kept;
    *ARRAY_ADD(mappings) = where;
}

static struct place place_of(struct journal *journal, const mapping_list *mappings, uint64_t pc)
{
    for (size_t i = mappings->count; i--;) {
        const struct mapping *mapping = &mappings->items[i];
        if (pc >= mapping->start && pc < mapping->end)
            return (struct place){
                mapping->module,
                module_address(mapping->module, journal, pc - mapping->start + mapping->offset)};
    }
    return (struct place){0};
}

static uint32_t stack_of(struct journal *journal, const struct place *places, size_t depth)
{
    uint32_t stack = 0;
    while (depth--)
        stack =
            journal_stack(journal, stack, places[depth].module ? places[depth].module->row.id : 0,
                          places[depth].address);
    return stack;
}

uint32_t code_stack(struct journal *journal, const mapping_list *mappings, const uint64_t *path,
                    size_t depth)
{
    struct place places[DEEPEST];
    size_t known = 0;
    while (known < lesser(depth, DEEPEST) &&
           (places[known] = place_of(journal, mappings, path[known])).module)
        known++;
    return stack_of(journal, places, known);
}

/* 0 beyond the copy. */
static uint64_t word_at(const struct snapshot *snapshot, uint64_t address)
{
    uint64_t word = 0, offset = address - snapshot->sp;
    if (offset < snapshot->size && snapshot->size - offset >= sizeof word)
        memcpy(&word, snapshot->bytes + offset, sizeof word);
    return word;
}

/*
 * /proc gives a blocked thread's stack pointer but not its frame pointer. Unless a callee saved
 * that, it is taken to be the first slot that a return address follows, and that the caller's own
 * frame fits: one that hangs on a frame pointer must find it further up this stack.
 */
static uint64_t guess_fp(struct journal *journal, const mapping_list *mappings,
                         const struct snapshot *snapshot, uint64_t sp)
{
    static const uint64_t LARGEST_FRAME = 1 << 20;
    for (uint64_t slot = (sp + 15) & ~UINT64_C(15); slot < snapshot->sp + snapshot->size;
         slot += 16) {
        struct place caller =
            place_of(journal, mappings, word_at(snapshot, slot + 8) & ADDRESS_MASK);
        if (!caller.module)
            continue;
        const struct step *step = module_step(caller.module, caller.address - 1, false);
        uint64_t above = slot + 16 + (uint64_t)(step->offset + step->return_offset);
        if (step->base == STEP_FROM_SP
                ? place_of(journal, mappings, word_at(snapshot, above) & ADDRESS_MASK).module !=
                      NULL
                : step->base != STEP_UNKNOWN && word_at(snapshot, slot) - slot < LARGEST_FRAME)
            return slot;
    }
    return 0;
}

/* Moves `frame` to its caller. Its `pc` becomes 0 at the end. */
static void take_step(const struct snapshot *snapshot, struct step step, struct snapshot *frame)
{
    uint64_t base = step.base == STEP_FROM_SP ? frame->sp : frame->fp;
    uint64_t top = base + (uint64_t)step.offset;
    if (step.base == STEP_THROUGH_FP) {
        top = word_at(snapshot, top);
        frame->fp = word_at(snapshot, frame->fp);
    } else if (step.fp_offset) {
        frame->fp = word_at(snapshot, top + (uint64_t)step.fp_offset);
    }
    uint64_t caller =
        step.return_offset ? word_at(snapshot, top + (uint64_t)step.return_offset) : frame->link;
    bool rises = step.base >= STEP_FROM_SP && top >= frame->sp;
    *frame = (struct snapshot){rises ? caller & ADDRESS_MASK : 0, top, frame->fp};
}

struct unwound code_unwind(struct journal *journal, const mapping_list *mappings,
                           const struct snapshot *snapshot)
{
    /* A stub of the PLT or a leaf without tables has only its return address on the stack. */
    static const struct step BARE_LEAF = {STEP_FROM_SP, 8, -8};
    struct unwound unwound = {0};
    struct place places[DEEPEST];
    struct snapshot frame = *snapshot;
    size_t depth = 0;
    frame.pc++; /* so that it is like a return address, which is one past its instruction */
    while (frame.pc && depth < DEEPEST) {
        struct place place = place_of(journal, mappings, frame.pc);
        if (place.module || !depth)
            places[depth++] = place;
        if (!place.module)
            break;
        bool is_inner = !unwound.has_user_code;
        unwound.has_user_code |= !place.module->is_runtime;
        if (is_inner && place.module->within && unwound.within != BLOCKED_MPI)
            unwound.within = place.module->within;
        bool named = depth <= LIBC_DEPTH && !unwound.within && !unwound.lock &&
                     (!unwound.has_user_code || mappings->count <= STATIC_MAPPINGS);
        struct step step = *module_step(place.module, place.address - 1, named);
        if (named)
            unwound.lock = step.lock;
        if (step.base == STEP_UNKNOWN && depth == 1)
            step = BARE_LEAF;
        if (step.base > STEP_FROM_SP && !frame.fp)
            frame.fp = guess_fp(journal, mappings, snapshot, frame.sp);
        take_step(snapshot, step, &frame);
    }
    if (unwound.lock == BLOCKED_SPIN_LOCK && !unwound.within)
        unwound.within = BLOCKED_SPIN_LOCK;
    unwound.stack = stack_of(journal, places, depth);
    return unwound;
}

char *code_variable(struct journal *journal, const mapping_list *mappings, uint64_t address)
{
    const struct mapping *below = NULL;
    FOR_EACH (mapping, mappings)
        if (mapping->start <= address && (!below || mapping->start > below->start))
            below = mapping;
    if (!below)
        return NULL;
    uint64_t start = module_address(below->module, journal, below->offset);
    return module_variable(below->module, start + address - below->start);
}
