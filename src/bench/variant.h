/* The forms in which a kernel is compiled, and which of them this processor can run. */
#pragma once

#include "bench/loops/loops.h"

/* Narrowest first. */
enum instruction_set {
    SET_SCALAR,
    SET_SSE2,
    SET_AVX2,
    SET_AVX512,
    SET_NEON,
    SET_COUNT
};

struct set_facts {
    const char *name, *title; /* avx2, and AVX2 with FMA */
    unsigned bits;
};

extern const struct set_facts SETS[SET_COUNT];

bool set_is_usable(enum instruction_set set);
enum instruction_set set_widest(void);

struct variant {
    enum kernel kernel;
    enum precision precision;
    enum instruction_set set;
    bool nontemporal;
};

/* Null if this processor cannot run the variant, or there is none such. */
loop *variant_loop(struct variant variant);
