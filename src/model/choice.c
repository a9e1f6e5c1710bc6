/* Branches that depend on data. The source tells which loop or condition each is, and the user how
 * it goes. */
#include "base/memory.h"
#include "model/walk.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_FORK = 64
};

struct choice {
    struct walk *walk;
    struct basic_block *block;
    uint64_t address;
    struct position position;
    const struct construct *construct, *loop;
};

/* Takes `trips(27)`, `trips(name)` or `share(0.3)`. `name` has room for 64. */
static bool read_pragma(const char *pragma, struct parameter *parameter, char *name)
{
    char word[8];
    int length = 0;
    sscanf(pragma, "%7[a-z] ( %63[^) \t] )%n", word, name, &length);
    if (!length || strcmp(word, parameter->meaning == MEANS_TRIPS ? "trips" : "share") != 0)
        return false;
    if (isalpha((unsigned char)*name) || *name == '_') {
        parameter->name = name;
        return true;
    }
    struct given given = {0};
    parameter->is_known = given_parse(name, &given);
    parameter->whole = given.whole;
    parameter->fraction = given.fraction;
    return parameter->is_known;
}

/* The number of its parameter, or -1 after a refusal. */
static int parameter_for(const struct choice *choice, const struct construct *construct)
{
    struct walk *walk = choice->walk;
    struct position position = {choice->position.file, construct->whole.line};
    char *own = walk_name(construct->is_loop ? "trips" : "share", position), stated[64];
    struct parameter parameter = {own, construct->is_loop ? MEANS_TRIPS : MEANS_SHARE, position};
    int number = -1;
    if (construct->pragma && !read_pragma(construct->pragma, &parameter, stated)) {
        walk->halt = REFUSED;
        error_set(walk->error, "%s:%u: write this as `#pragma rubato %s`, with a number or a name",
                  position.file, construct->pragma_line,
                  construct->is_loop ? "trips(27)" : "share(0.3)");
    } else if ((number = inputs_parameter(walk->inputs, parameter, 8)) < 0) {
        walk_refuse(walk, choice->address,
                    "the model has more than %d parameters; model a function further in",
                    MOST_PARAMETERS);
    }
    free(own);
    return number;
}

/* Whether it is that array, a field of that name, or the data of such a vector. */
static bool is_named(const struct object *object, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = object->name; length && (at = strstr(at, name)); at++)
        if ((at == object->name || at[-1] == '.') && (!at[length] || !strcmp(at + length, ".data")))
            return true;
    return false;
}

/*
 * Gives the arrays that bound a loop the contents that its trip count implies. All that the
 * compiler derived from the bounds, such as the length of a vector loop, then follows.
 */
static bool fill_bounds(const struct choice *choice, struct value tested)
{
    struct walk *walk = choice->walk;
    const struct construct *loop = choice->construct;
    struct object *objects = walk->inputs->objects.items;
    struct object *end = &objects[tested.origins[0]], *start = &objects[tested.origins[1]];
    if (!tested.origins[0] || loop->bounds == BOUNDS_OTHER || end->content != OPAQUE)
        return false;
    if (loop->bounds == BOUNDS_FIXED) {
        end->content = PARAMETERS;
    } else {
        if (tested.origins[1] && !is_named(end, loop->end_array)) {
            end = start;
            start = &objects[tested.origins[0]];
        }
        if (tested.origins[1] && (loop->bounds == BOUNDS_LENGTH || !is_named(end, loop->end_array)))
            return false;
        int parameter = parameter_for(choice, loop);
        end->parameter = (unsigned)parameter;
        end->content = loop->bounds == BOUNDS_OFFSETS && !tested.origins[1] ? OFFSETS : LENGTHS;
        start->content = tested.origins[1] ? STARTS : OPAQUE;
    }
    walk->halt = walk->halt == WALKING ? STARTS_OVER : walk->halt;
    return true;
}

static int instructions_in(const struct choice *choice, const struct basic_block *block,
                           const struct construct *construct, struct source_range part)
{
    int count = 0;
    FOR_EACH (instruction, &block->instructions)
        count += extent_has(construct, part,
                            image_position(choice->walk->code->image, instruction->address));
    return count;
}

/* How much of that part one side has before the two meet again. For a loop, only loops count. */
static int leads_to(const struct choice *choice, int side, const struct construct *construct,
                    struct source_range part)
{
    struct basic_block *block = choice->block;
    bool *seen =
        block_reach(block->next[side], block_join(block), block->loop ? block->loop->header : NULL);
    int count = 0;
    FOR_EACH (other, &block->flow->blocks) {
        bool is_deeper = (*other)->loop != block->loop && loop_contains(block->loop, *other);
        if (seen[(*other)->order] && (is_deeper || !construct->is_loop))
            count += instructions_in(choice, *other, construct, part);
    }
    free(seen);
    return count;
}

static struct basic_block *refuse_loop(const struct choice *choice)
{
    return walk_refuse(
        choice->walk, choice->address,
        "this loop cannot be counted: its bound depends on data, and the compiler has split "
        "or unrolled it; pass the bound as an argument, write it as `for (j = start[i]; j < "
        "start[i + 1]; j++)` or `for (j = 0; j < length[i]; j++)`, or compile with -O1");
}

/* The test before a loop that skips it. */
static struct basic_block *guard(const struct choice *choice, poly trips)
{
    const struct construct *loop = choice->loop;
    bool enters = leads_to(choice, 1, loop, loop->whole);
    if (enters == (leads_to(choice, 0, loop, loop->whole) > 0))
        return refuse_loop(choice);
    bool has_begun = choice->construct != loop || !loop->tests_first;
    bool is_skipped =
        premise_is_negative(choice->walk->reasoning, poly_plus(trips, -1 - has_begun));
    choice->walk->begins_early = has_begun && !is_skipped;
    return choice->block->next[enters != is_skipped];
}

/* Whether an iteration goes on to another copy of the same test. */
static bool is_unrolled(const struct choice *choice, int stays)
{
    const struct basic_block *block = choice->block;
    bool *seen = block_reach(block->next[stays], block->loop->header, NULL), found = false;
    FOR_EACH (other, &block->flow->blocks) {
        const struct instruction *last = block_last(*other);
        struct position at = image_position(choice->walk->code->image, last->address);
        found |= seen[(*other)->order] && (*other)->loop == block->loop && block_is_exit(*other) &&
                 last->condition < UNORDERED && at.line == choice->position.line &&
                 at.column == choice->position.column;
    }
    free(seen);
    return found && !choice->construct->is_compound;
}

/* Whether most of the body follows the test. A compiler moves a few instructions either way. */
static bool is_before_body(const struct choice *choice, int stays)
{
    const struct loop *loop = choice->block->loop;
    bool *seen = block_reach(choice->block->next[stays], loop->header, NULL);
    int lean = 0;
    FOR_EACH (other, &loop->header->flow->blocks)
        if (loop_contains(loop, *other))
            lean += (seen[(*other)->order] ? 1 : -1) *
                    instructions_in(choice, *other, choice->loop, choice->loop->body);
    free(seen);
    return lean > 0;
}

/* Whether the compiler has made several loops of it, such as a vector loop and its remainder. */
static bool is_split(const struct choice *choice)
{
    struct image *image = choice->walk->code->image;
    const struct loop *first = NULL;
    FOR_EACH (loop, &choice->block->flow->loops) {
        struct position at = image_position(image, walk_loop_address(image, *loop));
        if (source_around(choice->walk->source, at, true) != choice->loop)
            continue;
        if (first && first->parent == (*loop)->parent)
            return true;
        first = *loop;
    }
    return false;
}

static struct basic_block *exit_test(const struct choice *choice, poly trips, int stays)
{
    struct walk *walk = choice->walk;
    const struct basic_block *block = choice->block;
    const struct construct *loop = choice->loop;
    unsigned lap = walk->nest;
    while (lap && walk->laps[lap - 1].loop != block->loop)
        lap--;
    if (!lap || is_unrolled(choice, stays))
        return refuse_loop(choice);
    bool is_ahead = choice->construct == loop && loop->tests_first && is_before_body(choice, stays);
    poly begun = poly_plus(walk->state.slots[FIRST_TRIP + lap - 1].number,
                           !is_ahead + walk->laps[lap - 1].began_early);
    bool goes_on = premise_is_negative(walk->reasoning, poly_subtract(begun, trips));
    return block->next[goes_on ? stays : !stays];
}

struct side {
    struct basic_block *end;
    struct state state;
    struct tally tally;
};

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_FORK */
static void advance(struct walk *walk, struct side *side, const struct loop *loop,
                    const struct basic_block *join)
{
    walk->state = side->state;
    walk->tally = side->tally;
    *side = (struct side){walk_follow(walk, side->end, loop, join)};
    side->state = walk->state;
    side->tally = walk->tally;
}

/* Takes both sides, each by its share. */
/* NOLINTNEXTLINE(misc-no-recursion): as above */
static struct basic_block *fork_at(const struct choice *choice, const struct loop *loop,
                                   poly jumping)
{
    struct walk *walk = choice->walk;
    struct tally before = walk->tally;
    const struct construct *outer = walk->forked_at;
    struct side sides[] = {{choice->block->next[0], walk->state},
                           {choice->block->next[1], state_copy(&walk->state)}};
    walk->forks++;
    walk->forked_at = choice->construct;
    for (;; loop = loop->parent) {
        advance(walk, &sides[0], loop, block_join(choice->block));
        advance(walk, &sides[1], loop, block_join(choice->block));
        if (sides[0].end == sides[1].end || !loop || sides[0].end == loop->header ||
            sides[1].end == loop->header)
            break;
    }
    walk->forks--;
    walk->forked_at = outer;
    walk->state = sides[0].state;
    walk->tally = before;
    state_merge(&walk->state, &sides[1].state);
    state_free(&sides[1].state);
    tally_add(&walk->tally, &sides[0].tally, poly_subtract(poly_constant(1), jumping));
    tally_add(&walk->tally, &sides[1].tally, jumping);
    if (sides[0].end != sides[1].end)
        return walk_refuse(
            walk, choice->address,
            "this loop cannot be counted: a condition on data decides "
            "where it ends; test it in the loop's own condition, or right before a `break`");
    return sides[0].end;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static struct basic_block *condition(const struct choice *choice, const struct loop *loop)
{
    const struct construct *construct = choice->construct;
    struct walk *walk = choice->walk;
    if (construct->is_compound && walk->forked_at == construct)
        return walk_refuse(walk, choice->address,
                           "several parts of this condition depend on data; "
                           "write an `if` for each, so that each can have its share");
    FOR_EACH (instruction, &choice->block->instructions)
        if (instruction->tests_lanes)
            return walk_refuse(walk, choice->address,
                               "this condition is tested for a whole vector at once, "
                               "which a share does not decide; compile with -fno-tree-vectorize");
    int lean = 0;
    for (int side = 0; side < 2; side++)
        lean += (side ? 1 : -1) * (leads_to(choice, side, construct, construct->body) -
                                   leads_to(choice, side, construct, construct->otherwise));
    if (!lean || walk->forks == DEEPEST_FORK)
        return walk_refuse(walk, choice->address,
                           "this condition depends on data, and its sides cannot be "
                           "told apart in the machine code; compile with -O1");
    int number = parameter_for(choice, construct);
    if (number < 0)
        return NULL;
    poly share = poly_variable((unsigned)number);
    return fork_at(choice, loop, lean > 0 ? share : poly_subtract(poly_constant(1), share));
}

static bool takes_root(const struct basic_block *block)
{
    FOR_EACH (instruction, &block->instructions)
        if (instruction->is_root)
            return true;
    return false;
}

/* An error path: one that never returns, or that calls sqrt only to set errno. */
static bool is_exceptional(struct walk *walk, const struct basic_block *block, int side)
{
    const struct basic_block *own = block->next[side], *other = block->next[!side];
    if (own->is_doomed && !other->is_doomed)
        return true;
    if (!takes_root(block) && !takes_root(other))
        return false;
    if (own->instructions.count == 1 && !own->next[0] && own->next[1])
        own = own->next[1];
    FOR_EACH (instruction, &own->instructions) {
        const char *import = code_import(walk->code, instruction);
        if (import)
            return !strcmp(import, "sqrt") || !strcmp(import, "sqrtf");
    }
    return false;
}

static bool names_result(struct walk *walk, struct value tested)
{
    for (size_t i = 0; i < COUNT_OF(tested.origins); i++) {
        struct object *object = &walk->inputs->objects.items[tested.origins[i]];
        if (object->is_scalar && !object->type.addr && object->content == OPAQUE) {
            object->content = PARAMETERS;
            walk->halt = STARTS_OVER;
        }
    }
    return walk->halt == STARTS_OVER;
}

/* Clang gives some branches no line, but the comparison before them has one. */
static uint64_t placed_address(struct image *image, const struct basic_block *block)
{
    size_t i = block->instructions.count - 1;
    while (i && !image_position(image, block->instructions.items[i].address).line)
        i--;
    return block->instructions.items[i].address;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
struct basic_block *walk_choose(struct walk *walk, struct basic_block *block,
                                const struct loop *loop, struct value tested)
{
    struct image *image = walk->code->image;
    for (int side = 0; side < 2; side++)
        if (is_exceptional(walk, block, side))
            return block->next[!side];
    if (names_result(walk, tested))
        return NULL;
    struct choice choice = {walk, block, placed_address(image, block)};
    if (!source_parse(walk->source, image_unit(image, choice.address), walk->error)) {
        walk->halt = REFUSED;
        return NULL;
    }
    choice.position = image_position(image, choice.address);
    const struct construct *construct = choice.construct =
        source_around(walk->source, choice.position, false);
    choice.loop = source_around(walk->source, choice.position, true);
    if (!construct)
        return walk_refuse(
            walk, choice.address,
            "a branch here depends on data, and belongs to no loop or "
            "`if` of your source; model a function that takes the deciding value as an argument");
    if (construct->is_loop && fill_bounds(&choice, tested))
        return NULL;
    int stays = loop_contains(block->loop, block->next[1]);
    bool exits = block_is_exit(block);
    if (!choice.loop || !(construct->is_loop || construct->leaves || exits))
        return condition(&choice, loop);
    if (construct->is_loop && extent_has(construct, construct->body, choice.position))
        return walk_refuse(walk, choice.address,
                           "a branch here depends on data, and belongs to no `if`; "
                           "write it as one, outside any macro, so that it can have a share");
    if (is_split(&choice))
        return refuse_loop(&choice);
    int number = parameter_for(&choice, choice.loop);
    if (number < 0)
        return NULL;
    poly trips = inputs_number(walk->inputs, (unsigned)number);
    return exits ? exit_test(&choice, trips, stays) : guard(&choice, trips);
}
