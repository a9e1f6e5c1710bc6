/* --tasks under GCC's runtime. Each follower writes the steps of a call and passes it on. */
#pragma once

#include "held_call.h"

enum region_form {
    REGION_PLAIN,
    REGION_REDUCES, /* the runtime reads the first word of its data */
    REGION_LOOP,
    REGION_OLD,
};

/* `body` is the program's function, which the call's first word may stand in for. */
word gnu_follow_region(struct held_call *call, uintptr_t body, enum region_form form);
word gnu_follow_task(struct held_call *call, uintptr_t body);
word gnu_follow_taskloop(struct held_call *call, uintptr_t body);
word gnu_follow_unsigned_taskloop(struct held_call *call, uintptr_t body);

/* The two are numbers of words, as in openmp_gnu_calls.def. */
word gnu_follow_chunk(struct held_call *call, size_t increment, size_t bounds);

word gnu_follow_section(struct held_call *call, unsigned unused);
word gnu_follow_single(struct held_call *call, unsigned unused);
word gnu_follow_copy(struct held_call *call, unsigned starts);
word gnu_follow_taskgroup(struct held_call *call, unsigned unused);
word gnu_follow_dependence(struct held_call *call, unsigned unused);
word gnu_follow_lock(struct held_call *call, unsigned caveat);
word gnu_follow_nothing(struct held_call *call, unsigned caveat);
