/*
 * Sums a loop by induction. One round of iterations shows how far each value moves. The next is
 * then followed from "start + t * stride", with t a variable, and must end at the same for t + 1;
 * a value that does not is made unknown, and the round is followed again. Every decision in that
 * round leaves a premise in t, and the first to fail gives the last t for which the round takes the
 * same path. The round's counts are summed up to there, and the walk goes on from that point. So
 * the end of a loop is no special case, nor is a condition that changes halfway.
 *
 * A round is one iteration, or as many as a remainder takes to come back: four, where the inner
 * loop of a triangle works on vectors of four.
 */
#include "model/walk.h"

#include <stdlib.h>

enum {
    FEWEST_ROUNDS = 2, /* a single one says nothing of strides, and summing it would lose values */
    MOST_REVISIONS = 8,
    CURVED_REVISIONS = 2, /* in which a stride may turn out to grow with t */
    LONGEST_PAUSE = 64,   /* rounds before another try at what failed */
};

enum outcome {
    SUMMED,
    FAILED,
    REVISED,
};

struct induction {
    const struct loop *loop;
    unsigned counter, period;
    struct state guess; /* at the start of round t */
};

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_NEST */
static struct basic_block *take_round(struct walk *walk, const struct loop *loop,
                                      unsigned iterations)
{
    struct basic_block *next = loop->header;
    for (; iterations && next == loop->header; iterations--) {
        next = walk_follow(walk, walk_block(walk, next, loop), loop, NULL);
        struct value *trips = &walk->state.slots[FIRST_TRIP + walk->nest - 1];
        trips->number = poly_plus(trips->number, 1);
    }
    return next;
}

static poly stride_of(const struct value *before, struct value after)
{
    return before ? poly_subtract(after.number, before->number) : NULL;
}

static struct value lost(const struct induction *induction, struct value was)
{
    return value_mixed(
        was, (struct value){.lost_at = (uint8_t)(induction->counter - FIRST_COUNTER + 1)});
}

/* Whether some pointer went from one array to another, as when two are swapped. */
static bool swaps(const struct state *before, struct state *after)
{
    for (size_t i = 0; i < state_size(after); i++)
        if (poly_has(stride_of(state_counterpart(after, i, before), *state_value(after, i)), FAR))
            return true;
    return false;
}

static void make_guess(struct induction *induction, const struct state *before,
                       const struct state *after)
{
    induction->guess = state_copy(after);
    for (size_t i = 0; i < state_size(after); i++) {
        struct value *value = state_value(&induction->guess, i);
        poly stride = stride_of(state_counterpart(after, i, before), *value);
        if (value->number && (!stride || poly_has(stride, FAR)))
            *value = lost(induction, *value);
        else if (value->number && stride->count)
            value->number =
                poly_add(value->number, poly_multiply(stride, poly_variable(induction->counter)));
    }
}

/* Returns whether the guess had to change. */
static bool revise(struct induction *induction, const struct state *end, bool may_curve)
{
    unsigned counter = induction->counter;
    poly t = poly_variable(counter);
    bool changed = false;
    for (size_t i = 0; i < state_size(&induction->guess); i++) {
        struct value *value = state_value(&induction->guess, i);
        if (!value->number)
            continue;
        const struct value *reached = state_counterpart(&induction->guess, i, end);
        struct value expected = *value;
        expected.number = poly_substitute(value->number, counter, poly_plus(t, 1));
        if (reached && value_same(*reached, expected))
            continue;
        changed = true;
        poly stride = reached && may_curve ? stride_of(value, *reached) : NULL;
        poly curve = poly_has(stride, counter) && !poly_has(stride, FAR)
                         ? poly_add(poly_coefficient(value->number, counter, 0),
                                    poly_sum(stride, counter, poly_plus(t, -1)))
                         : NULL;
        if (curve && curve->denominator == 1)
            value->number = curve;
        else if (curve && curve->denominator == 2 && induction->period % 2)
            induction->period *= 2;
        else
            *value = lost(induction, *value);
    }
    for (size_t i = FIRST_TEMPORARY; i < state_size(end); i++) {
        struct cell cell = end->cells.items[i - FIRST_TEMPORARY];
        if (poly_far(cell.base) != STACK_OBJECT && !state_counterpart(end, i, &induction->guess)) {
            cell.value = lost(induction, cell.value);
            state_store(&induction->guess, cell);
            changed = true;
        }
    }
    return changed;
}

/* Moves the state to the end of the last round, and adds all rounds to what came before. */
static void conclude(struct walk *walk, unsigned counter, poly last, struct tally *round)
{
    for (size_t i = 0; i < state_size(&walk->state); i++) {
        struct value *value = state_value(&walk->state, i);
        value->number = poly_substitute(value->number, counter, last);
        if (value->lost_at > walk->depth)
            value->lost_at = (uint8_t)walk->depth;
    }
    tally_sum(round, counter, last, walk->caches);
    FOR_EACH (span, &round->spans)
        if (span->is_store && span->low && span->high && poly_sample(span->bytes) &&
            walk->inputs->objects.items[span->object].is_overwritten)
            state_blur(&walk->state, span->low, span->high);
    tally_add(&walk->tally, round, poly_constant(1));
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static enum outcome try_guess(struct walk *walk, struct induction *induction, bool may_curve)
{
    struct reasoning *reasoning = walk->reasoning;
    struct state start = walk->state;
    struct tally outer = walk->tally;
    premise_list premises = reasoning->premises;
    unsigned counter = induction->counter, period = induction->period;
    walk->state = state_copy(&induction->guess);
    walk->tally = (struct tally){0};
    reasoning->premises = (premise_list){0};
    reasoning->periods[counter] = period;

    walk->depth++;
    bool returned = take_round(walk, induction->loop, period) == induction->loop->header;
    if (walk->halt == TOO_VAGUE && walk->vague_at >= walk->depth)
        walk->halt = WALKING;
    walk->depth--;

    struct tally round = walk->tally;
    premise_list inner = reasoning->premises;
    walk->tally = outer;
    reasoning->premises = premises;
    enum outcome outcome = FAILED;
    if (reasoning->has_grown && reasoning->grown == counter) {
        reasoning->has_grown = false;
        induction->period = reasoning->periods[counter];
    } else if (returned && walk_goes_on(walk) && revise(induction, &walk->state, may_curve)) {
        outcome = induction->period == period ? REVISED : FAILED;
    } else if (returned && walk_goes_on(walk)) {
        poly last = premise_horizon(reasoning, &inner, counter);
        outcome = poly_sample(last) >= FEWEST_ROUNDS - 1 ? SUMMED : FAILED;
        if (outcome == SUMMED)
            conclude(walk, counter, last, &round);
        else if (!last)
            walk_refuse(walk, walk_loop_address(walk->code->image, induction->loop),
                        "with these values this loop never ends; give others with --set");
    }
    state_free(outcome == SUMMED ? &start : &walk->state);
    if (outcome != SUMMED)
        walk->state = start;
    tally_free(&round);
    free(inner.items);
    return outcome;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static bool try_to_sum(struct walk *walk, struct induction *induction, const struct state *before)
{
    enum outcome outcome = REVISED;
    make_guess(induction, before, &walk->state);
    for (unsigned i = 0; outcome == REVISED && i < MOST_REVISIONS; i++)
        outcome = try_guess(walk, induction, i < CURVED_REVISIONS);
    state_free(&induction->guess);
    return outcome == SUMMED;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static struct basic_block *take_all(struct walk *walk, const struct loop *loop)
{
    struct induction induction = {loop, FIRST_COUNTER + walk->depth, 1};
    struct basic_block *next = loop->header;
    for (unsigned swapped = 0, failures = 0, pause = 0;
         next == loop->header && walk_goes_on(walk);) {
        struct state before = state_copy(&walk->state);
        unsigned period = induction.period;
        next = take_round(walk, loop, period);
        if (next != loop->header || induction.counter == FAR || pause) {
            pause -= pause > 0;
        } else if (swapped < 3 && swaps(&before, &walk->state)) {
            induction.period *= ++swapped; /* the first time, it may be what came before the loop */
        } else if (try_to_sum(walk, &induction, &before)) {
            failures = 0;
            next = walk_goes_on(walk) ? take_round(walk, loop, 1) : NULL;
        } else if (induction.period == period) {
            pause = failures < LONGEST_PAUSE ? failures++ : LONGEST_PAUSE;
        }
        state_free(&before);
    }
    return walk_goes_on(walk) ? next : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
struct basic_block *walk_repeat(struct walk *walk, const struct loop *loop)
{
    if (walk->nest == DEEPEST_NEST)
        return walk_refuse(walk, loop->header->address,
                           "loops nest more than %d deep; model a function further in",
                           DEEPEST_NEST);
    walk->state.slots[FIRST_TRIP + walk->nest] = value_of(poly_constant(0), 8);
    walk->laps[walk->nest++] = (struct lap){loop, walk->begins_early};
    walk->begins_early = false;
    struct basic_block *next = take_all(walk, loop);
    walk->state.slots[FIRST_TRIP + --walk->nest] = (struct value){0};
    return next;
}
