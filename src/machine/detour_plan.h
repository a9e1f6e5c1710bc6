/*
 * What `rubato detours` tells the recorder, which has no disassembler and reads no symbols: for
 * each function, the ways in which its entry can be led through a trampoline.
 *
 * Its output is a series of `struct detour_plan`, module by module and then pattern by pattern,
 * each followed by its ways and its texts. Addresses are those of the module's file.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Among the patterns, this one asks for the functions through which a stack is unwound. */
#define UNWINDERS_PATTERN "@"

enum {
    MOST_WAYS = 10,
    MOST_FIXUPS = 3,
    WAY_UNDO_SIZE = 12,
    WAY_CODE_SIZE = 64,
};

/* A place in a way's code that refers to an address in the module. */
struct fixup {
    uint64_t target;
    uint8_t at;
    uint8_t end; /* of the instruction that it is relative to; 0 for a whole absolute word */
};

struct way {
    uint8_t offset;    /* of the instruction that becomes a jump */
    uint8_t displaced; /* bytes from there that `code` stands in for */
    uint8_t room;      /* bytes from there that belong to no other function, at least */
    bool needs_quiet;  /* it displaces several instructions, between which a thread may be */
    bool fakes_call;   /* which a shadow stack would notice */
    uint8_t undo_size, code_size, fixup_count;
    uint8_t undo[WAY_UNDO_SIZE]; /* puts the stack and registers back as they were at the entry */
    uint8_t code[WAY_CODE_SIZE]; /* does what the function does up to there, and jumps back */
    struct fixup fixups[MOST_FIXUPS];
};

enum detour_role {
    ROLE_FUNCTION,
    ROLE_THROW, /* starts to unwind for an exception */
    ROLE_CATCH, /* starts the handler of an exception */
    ROLE_JUMP,  /* longjmp */
    ROLE_NONE,  /* removed, but its jump straddles two blocks and has to stay */
    ROLE_HINT,  /* no function: its remark has the names nearest to a pattern that matched none */
};

struct detour_plan {
    uint32_t size; /* with what follows; a multiple of 8 */
    uint32_t module, pattern;
    uint8_t role, way_count;
    bool is_instrumented;  /* its module was built with -finstrument-functions */
    bool announces_itself; /* its module calls __gmon_start__ before its constructors */
    bool is_libunwind;     /* its module is libunwind.so.8, or has that in it */
    bool is_runtime;       /* and so may be called by the recorder itself */
    uint64_t address, length;
    uint64_t fingerprint; /* of those bytes */
    struct way ways[];
};

static inline const char *plan_name(const struct detour_plan *plan)
{
    return (const char *)&plan->ways[plan->way_count];
}

/* Why there is no way. */
static inline const char *plan_remark(const struct detour_plan *plan)
{
    return plan_name(plan) + __builtin_strlen(plan_name(plan)) + 1;
}
