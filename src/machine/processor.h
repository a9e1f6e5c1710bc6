/* Which of the processors of processors.def this host has. Nothing here allocates. */
#pragma once

#include <stdint.h>

struct processor {
    const char *name, *folders;
    uint64_t front_end_stalls, memory_stalls;
};

/* Never null: one that is not in the table is called "other", and has no folders or events. */
const struct processor *processor_here(void);

/* Null if there is none of that name. */
const struct processor *processor_named(const char *name);

/* Row `index` of the table, or null past its end. A name may repeat in adjacent rows. */
const struct processor *processor_at(unsigned index);
