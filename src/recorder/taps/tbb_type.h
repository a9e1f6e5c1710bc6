/* The C++ classes of oneTBB's tasks: what their names tell, and our stand-in for their methods. */
#pragma once

#include "words.h"

#include "format/task_steps.h"

/* `execute` or `cancel`. `details` starts with the context. Gives a task to run next, or 0. */
typedef word tbb_method(word task, word details);

/* As the Itanium C++ ABI lays it out. An object points at `destructors`. */
struct tbb_methods {
    word offset;
    const struct {
        word methods;
        const char *name;
    } * type;
    word destructors[2];
    tbb_method *execute, *cancel;
};

struct tbb_type {
    struct tbb_methods stand_in;
    const struct tbb_methods *original;
    uint32_t unloads;
    bool is_of_group;  /* made by task_group::run or a feeder, and not by an algorithm */
    bool is_of_loop;   /* of parallel_for or parallel_reduce */
    bool waits;        /* for its children, within the context of its algorithm */
    bool is_spread;    /* its range is known, and its children of this type take parts of it */
    size_t index_size; /* of that range's integers */
    bool has_caveat;
    enum caveat_kind caveat;
};

/* Null if there is no memory. */
const struct tbb_type *tbb_type_of(word task);

/* Has `tbb_run` called in place of the task's next `execute` or `cancel`. */
void tbb_adopt(word task, const struct tbb_type *type);
word tbb_run(word task, word details, const struct tbb_type *type, tbb_method *method);

/* In the range of a task that has not started; 0 if it is no loop. */
uint64_t tbb_iterations(const struct tbb_type *type, word task);

/* Into how many tasks the grain size of its range would let so many iterations be cut. */
uint64_t tbb_pieces(const struct tbb_type *type, word task, uint64_t iterations);
