/* The blocks and loops of machine code, found from an entry point on first use. */
#pragma once

#include "base/array.h"
#include "base/lookup.h"
#include "model/image.h"

struct loop {
    struct basic_block *header;
    struct loop *parent;
};

struct basic_block {
    uint64_t address;
    ARRAY(struct instruction) instructions;
    struct basic_block *next[2]; /* when the last instruction does not jump, and when it does */
    struct loop *loop;           /* the innermost */
    struct flow *flow;
    size_t order;   /* before its successors, but for loops */
    bool is_doomed; /* no way from here returns */
    bool knows_join;
    struct basic_block *join;
    ARRAY(struct basic_block *) earlier;
};

struct flow {
    Dwarf_Die function;                 /* zeroed until it is needed */
    ARRAY(struct basic_block *) blocks; /* in order, so the entry is first */
    ARRAY(struct loop *) loops;
};

struct code {
    struct image *image;
    struct lookup flows;
};

struct flow *code_flow(struct code *code, uint64_t entry);
void code_free(struct code *code);

/* The function of another library that an instruction calls, or null. */
const char *code_import(struct code *code, const struct instruction *call);

static inline const struct instruction *block_last(const struct basic_block *block)
{
    return &block->instructions.items[block->instructions.count - 1];
}

/* The null loop contains everything. */
bool loop_contains(const struct loop *loop, const struct basic_block *block);

/* Whether it branches either out of its loop or on in it. */
static inline bool block_is_exit(const struct basic_block *block)
{
    return block->next[0] && block->next[1] &&
           loop_contains(block->loop, block->next[0]) != loop_contains(block->loop, block->next[1]);
}

/* The first block that every return from here passes, or null. */
struct basic_block *block_join(struct basic_block *block);

/* Flags, by order, for what can be reached without entering either barrier. The caller frees them.
 */
__attribute__((nonnull(1))) bool *block_reach(const struct basic_block *start,
                                              const struct basic_block *barrier,
                                              const struct basic_block *other);
