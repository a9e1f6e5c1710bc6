/*
 * Follows machine code with polynomials for values, on the path that the sample takes. Calls,
 * inlining, unrolling and remainders need no rule of their own: they are just code on that path.
 * `repeat.c` sums loops, `choice.c` takes branches on data, and `library.c` stands in for imports.
 */
#pragma once

#include "model/inputs.h"
#include "model/source.h"
#include "model/state.h"
#include "model/tally.h"

#include <time.h>

enum halt {
    WALKING,
    REFUSED,
    STARTS_OVER, /* more is known of the inputs */
    TOO_VAGUE,   /* a branch needs a value that summing a loop has lost */
};

/* A call in progress. */
struct frame {
    const struct frame *caller;
    uint64_t entry, call;
    struct flow *flow;
    poly top;                          /* the stack pointer before the call */
    poly stack_pointer, frame_pointer; /* as of `walk_note_frame` */
};

struct walk {
    struct code *code;
    struct source *source;
    struct inputs *inputs;
    struct reasoning *reasoning;
    const double *caches;
    struct error *error;

    struct state state;
    struct tally tally;
    enum halt halt;
    unsigned vague_at;
    uint64_t steps;
    clock_t deadline; /* since a step may take a thousand times as long as another */
    unsigned depth;   /* of the loops being summed */
    unsigned calls, forks;
    struct frame *frame;
    uint64_t path;      /* a hash of the calls that led here */
    uint64_t last_call; /* its address */
    unsigned nest;
    struct lap {
        const struct loop *loop;
        bool began_early; /* its first trip was up to a `break`, before the loop */
    } laps[DEEPEST_NEST];
    bool begins_early;
    const struct construct *forked_at;
};

static inline bool walk_goes_on(const struct walk *walk)
{
    return walk->halt == WALKING && !walk->reasoning->has_grown;
}

/* Returns null, having put the file and line of the address before the message. */
__attribute__((format(printf, 3, 4))) struct basic_block *
walk_refuse(struct walk *walk, uint64_t address, const char *format, ...);

void walk_function(struct walk *walk, uint64_t entry);

/* These give the block that comes next, or null after a return or a halt. */

/* Goes on up to `until`, to the header of the loop, or out of the loop. */
struct basic_block *walk_follow(struct walk *walk, struct basic_block *block,
                                const struct loop *loop, const struct basic_block *until);
struct basic_block *walk_block(struct walk *walk, struct basic_block *block,
                               const struct loop *loop);
struct basic_block *walk_repeat(struct walk *walk, const struct loop *loop);
struct basic_block *walk_choose(struct walk *walk, struct basic_block *block,
                                const struct loop *loop, struct value tested);

void walk_import(struct walk *walk, const struct basic_block *block, const char *name);
void walk_bulk(struct walk *walk, const struct basic_block *block, struct value address, poly bytes,
               bool is_store);

void walk_note_frame(struct walk *walk);

/* Something is written from there on. `index_size` is that of an element, or 0 for a library. */
void walk_overwrite(struct walk *walk, poly address, unsigned index_size);

/* An instruction that stands for the loop in messages and tables. */
uint64_t walk_loop_address(struct image *image, const struct loop *loop);

/* "trips_cg_12". The caller frees it. */
char *walk_name(const char *prefix, struct position position);
