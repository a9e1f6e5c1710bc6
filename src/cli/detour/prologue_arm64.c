/*
 * One instruction makes room for a branch. The architecture lets a running program's nop become
 * one, as -fpatchable-function-entry provides; any other needs the process to be quiet.
 */
#include "cli/detour/prologue.h"

#include <string.h>

static const uint32_t NOP = 0xd503201f, BTI_C = 0xd503245f, BRANCH = 0x14000000;

static uint32_t instruction_at(const struct function_code *code, size_t offset)
{
    uint32_t instruction;
    memcpy(&instruction, code->bytes + offset, sizeof instruction);
    return instruction;
}

static int64_t signed_field(uint32_t instruction, unsigned low, unsigned width)
{
    int64_t field = instruction >> low & ((1U << width) - 1);
    return field - (field >> (width - 1) << width);
}

/* In bytes, for a branch that is no call; otherwise INT64_MAX. */
static int64_t branch_distance(uint32_t instruction)
{
    if ((instruction & 0xfc000000) == BRANCH)
        return 4 * signed_field(instruction, 0, 26);
    if ((instruction & 0xff000000) == 0x54000000 || (instruction & 0x7e000000) == 0x34000000)
        return 4 * signed_field(instruction, 5, 19); /* b.cond, cbz, cbnz */
    if ((instruction & 0x7e000000) == 0x36000000)
        return 4 * signed_field(instruction, 5, 14); /* tbz, tbnz */
    return INT64_MAX;
}

static bool is_call(uint32_t instruction)
{
    return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfefff000) == 0xd63f0000;
}

static bool lowers_stack(uint32_t instruction)
{
    return (instruction & 0xffc003e0) == 0xa98003e0 || (instruction & 0xff8003ff) == 0xd10003ff;
}

static void append(struct way *way, uint32_t instruction)
{
    memcpy(way->code + way->code_size, &instruction, sizeof instruction);
    way->code_size += sizeof instruction;
}

static void append_branch(struct way *way, uint64_t target)
{
    append(way, BRANCH);
    way->fixups[way->fixup_count++] = (struct fixup){target, way->code_size - 4, way->code_size};
}

/* adr and adrp become a load of the address that they would give. */
static void append_address(struct way *way, uint32_t instruction, uint64_t address)
{
    static const uint32_t LOAD_AFTER_NEXT = 0x58000040;
    int64_t distance = signed_field(instruction, 5, 19) * 4 + (instruction >> 29 & 3);
    uint64_t target = instruction >> 31 ? (address & ~UINT64_C(0xfff)) + (uint64_t)(distance * 4096)
                                        : address + (uint64_t)distance;
    append(way, LOAD_AFTER_NEXT | (instruction & 31));
    append_branch(way, address + 4);
    way->fixups[way->fixup_count++] = (struct fixup){target, way->code_size};
    way->code_size += sizeof target;
}

/* A conditional branch keeps its condition, and skips the way back if that holds. */
static void append_choice(struct way *way, uint32_t instruction, uint64_t address)
{
    uint32_t field = (instruction & 0x7e000000) == 0x36000000 ? 0x3fff << 5 : 0x7ffff << 5;
    if ((instruction & 0xfc000000) != BRANCH) {
        append(way, (instruction & ~field) | 2 << 5);
        append_branch(way, address + 4);
    }
    append_branch(way, address + (uint64_t)branch_distance(instruction));
}

const char *prologue_arm64(const struct function_code *code, struct ways *ways)
{
    size_t start = code->size >= 8 && instruction_at(code, 0) == BTI_C ? 4 : 0;
    if (code->size < 4)
        return "it is shorter than a jump";
    uint32_t first = instruction_at(code, start);
    for (size_t offset = 0; offset + 4 <= code->size && !lowers_stack(first); offset += 4)
        if (offset + (uint64_t)branch_distance(instruction_at(code, offset)) <= start)
            return "a loop starts at its first instruction, so calls cannot be told from "
                   "iterations";
    if (is_call(first) || (first & 0x3b000000) == 0x18000000) /* or loads a literal */
        return "its first instruction cannot be moved";

    struct way *way = &ways->items[ways->count++];
    *way = (struct way){.offset = (uint8_t)start, .displaced = 4, .needs_quiet = first != NOP};
    uint64_t address = code->address + start;
    if ((first & 0x1f000000) == 0x10000000) {
        append_address(way, first, address);
    } else if (branch_distance(first) != INT64_MAX) {
        append_choice(way, first, address);
    } else {
        append(way, first);
        append_branch(way, address + 4);
    }
    return NULL;
}
