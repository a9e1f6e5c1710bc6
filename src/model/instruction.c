#include "model/instruction.h"

void instruction_set(struct instruction *instruction, unsigned to, enum operation operation,
                     unsigned size, struct operand a, struct operand b)
{
    if (instruction->step_count == MOST_STEPS)
        instruction->transfer = TRAPS;
    else
        instruction->steps[instruction->step_count++] =
            (struct step){(uint8_t)operation, (uint8_t)size, 0, (uint8_t)to, a, b};
}

void instruction_move(struct instruction *instruction, unsigned to, unsigned size, struct operand a)
{
    instruction_set(instruction, to, MOVE, size, a, constant(0));
}

struct operand instruction_compute(struct instruction *instruction, enum operation operation,
                                   unsigned size, struct operand a, struct operand b)
{
    unsigned to = FIRST_TEMPORARY + instruction->temporaries++ % (SLOTS - FIRST_TEMPORARY);
    instruction_set(instruction, to, operation, size, a, b);
    return slot(to);
}

struct operand instruction_select(struct instruction *instruction, enum condition condition,
                                  unsigned size, struct operand a, struct operand b)
{
    struct operand result = instruction_compute(instruction, SELECT, size, a, b);
    instruction->steps[instruction->step_count - 1].condition = (uint8_t)condition;
    return result;
}

void instruction_compare(struct instruction *instruction, unsigned size, struct operand a,
                         struct operand b)
{
    instruction_move(instruction, LEFT, size, a);
    instruction_move(instruction, RIGHT, size, b);
    instruction_move(instruction, CARRY_LEFT, size, slot(LEFT));
    instruction_move(instruction, CARRY_RIGHT, size, slot(RIGHT));
}

void instruction_count_access(struct instruction *instruction, bool is_store, unsigned bytes)
{
    instruction->costs[is_store ? STORES : LOADS] = 1;
    instruction->costs[is_store ? STORE_BYTES : LOAD_BYTES] += (uint16_t)bytes;
    if (bytes > instruction->access_bytes)
        instruction->access_bytes = (uint8_t)bytes;
}

void instruction_count_flops(struct instruction *instruction, unsigned flops, unsigned bits)
{
    instruction->costs[FLOPS] = (uint16_t)flops;
    instruction->costs[!bits         ? FP_SCALAR
                       : bits <= 128 ? FP_128
                       : bits == 256 ? FP_256
                                     : FP_512] = 1;
}
