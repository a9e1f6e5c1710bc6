/* The ways in which a function's first instructions can make room for a jump. */
#pragma once

#include "machine/detour_plan.h"

#define NEEDS_RETURN_ADDRESS "it depends on its return address"

/* Up to the address `end`, the caller's stack pointer is a register (DWARF's number) plus this. */
struct frame_rule {
    uint64_t end, base, offset;
};

struct function_code {
    const uint8_t *bytes;
    size_t size;      /* by its symbol */
    size_t available; /* to the end of its segment */
    size_t preceding; /* from the start of its segment */
    uint64_t address;
    bool is_compiled; /* and so is entered nowhere but at its start */
    bool is_timed;    /* and so has its return address replaced */
    struct frame_rule (*frame_rule_at)(void *object, uint64_t address);
    /* Whether the dynamic linker fills a slot with a function that acts for its caller's module. */
    bool (*slot_needs_caller)(void *object, uint64_t address);
    void *object;
};

struct ways {
    struct way items[MOST_WAYS]; /* best first */
    size_t count;
};

/* These return null, or why there is no way. */
const char *prologue_x86(const struct function_code *code, struct ways *ways);
const char *prologue_arm64(const struct function_code *code, struct ways *ways);
