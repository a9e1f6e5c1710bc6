/*
 * An instruction of any architecture: what it costs, and what it does to integers and addresses, as
 * a few steps of a small machine. Floating-point results are never followed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* General registers are numbered from 0, as in their encoding. */
enum slot {
    FIRST_VECTOR = 32,            /* two slots each, for the low 128 bits */
    LEFT = FIRST_VECTOR + 2 * 32, /* the flags are what was last compared */
    RIGHT,
    CARRY_LEFT, /* and the same for the unsigned order, which some instructions leave alone */
    CARRY_RIGHT,
    FIRST_TRIP, /* the iterations so far of each loop that is being followed */
    DEEPEST_NEST = 24,
    FIRST_TEMPORARY = FIRST_TRIP + DEEPEST_NEST,
    SLOTS = FIRST_TEMPORARY + 24,
    CONSTANT = SLOTS,
    UNKNOWN,
};

struct operand {
    uint8_t slot;
    int64_t constant;
};

enum operation {
    MOVE,
    MOVE_INTO, /* leaves the rest of the register */
    ZERO_EXTEND,
    SIGN_EXTEND,
    ADD,
    SUBTRACT,
    MULTIPLY,
    MULTIPLY_HIGH,
    MULTIPLY_HIGH_UNSIGNED,
    DIVIDE,
    DIVIDE_UNSIGNED,
    AND,
    OR,
    XOR,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    SHIFT_RIGHT_UNSIGNED,
    SELECT, /* a if the condition holds, else b */
    LOAD,   /* from a + b */
    STORE,  /* `to` at a + b */
};

/* Each is followed by its opposite. */
enum condition {
    EQUAL,
    NOT_EQUAL,
    LESS,
    NOT_LESS,
    GREATER,
    NOT_GREATER,
    BELOW,
    NOT_BELOW,
    ABOVE,
    NOT_ABOVE,
    UNORDERED, /* or overflowed; neither is taken to happen */
    ORDERED,
};

struct step {
    uint8_t operation, size, condition, to;
    struct operand a, b;
};

enum transfer {
    GOES_ON,
    JUMPS,
    BRANCHES,
    CALLS,
    RETURNS,
    TRAPS,
};

enum quantity {
#define QUANTITY(constant, key, words) constant,
#include "model/quantities.def"
#undef QUANTITY
    QUANTITIES
};

enum {
    MOST_STEPS = 24
};

struct instruction {
    uint64_t address;
    uint8_t length, transfer, condition;
    uint8_t flags;         /* the first of the four slots that a branch tests */
    struct operand target; /* of a transfer */
    uint16_t costs[QUANTITIES];
    uint8_t access_bytes;                         /* of its widest load or store */
    bool is_single, is_divide, is_root, is_fused; /* a root is also a divide */
    bool tests_lanes;                             /* asks whether any lane of a vector is set */
    bool repeats;     /* a string instruction, as often as register 1 says */
    uint8_t written;  /* the vector slot that it sets, or 0 */
    uint32_t sources; /* a bit for each vector register that its arithmetic or move waits for */
    uint8_t step_count, temporaries;
    struct step steps[MOST_STEPS];
};

struct architecture {
    const char *name;
    /* False if the bytes are no instruction. `address` is set, and the rest zeroed. */
    bool (*decode)(const uint8_t *code, size_t size, struct instruction *instruction);
    uint8_t stack, frame, result, argument_count, arguments[8];
    uint8_t pushed_by_call; /* bytes */
    uint32_t preserved;     /* general registers that a call keeps */
};

extern const struct architecture X86_64, ARM64;

/* For the decoders. */

static inline struct operand constant(int64_t value)
{
    return (struct operand){CONSTANT, value};
}

static inline struct operand slot(unsigned number)
{
    return (struct operand){(uint8_t)number};
}

void instruction_set(struct instruction *instruction, unsigned to, enum operation operation,
                     unsigned size, struct operand a, struct operand b);
void instruction_move(struct instruction *instruction, unsigned to, unsigned size,
                      struct operand a);

/* These give a new temporary. */
struct operand instruction_compute(struct instruction *instruction, enum operation operation,
                                   unsigned size, struct operand a, struct operand b);
struct operand instruction_select(struct instruction *instruction, enum condition condition,
                                  unsigned size, struct operand a, struct operand b);

void instruction_compare(struct instruction *instruction, unsigned size, struct operand a,
                         struct operand b);
void instruction_count_access(struct instruction *instruction, bool is_store, unsigned bytes);

/* `bits` is 0 for a scalar. */
void instruction_count_flops(struct instruction *instruction, unsigned flops, unsigned bits);
