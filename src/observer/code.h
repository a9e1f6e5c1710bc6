/* The code that a process has mapped: unwinds its stacks by DWARF, and knows what frames mean. */
#pragma once

#include "observer/journal.h"

struct module;

struct mapping {
    uint64_t start, end, offset;
    struct module *module;
};

/* Later mappings hide earlier ones. Its owner frees `items`. */
typedef ARRAY(struct mapping) mapping_list;

/* A copy of the top of a thread's stack. */
struct snapshot {
    uint64_t pc, sp, fp, link; /* the last two are 0 if unknown */
    const uint8_t *bytes;
    size_t size;
};

struct unwound {
    uint32_t stack;           /* in the journal; 0 if there is none */
    enum block_reason within; /* MPI, OpenMP or a spin lock if the thread is in one, else 0 */
    enum block_reason lock;   /* what libc's frames show that it waits for, or 0 */
    bool has_user_code;
};

/* A zeroed one is empty. It lasts as long as the observer. */
struct code {
    struct lookup modules;
};

void code_map(struct code *code, mapping_list *mappings, struct mapping where, const char *path);

struct unwound code_unwind(struct journal *journal, const mapping_list *mappings,
                           const struct snapshot *snapshot);

/* The stack of return addresses, innermost first. */
uint32_t code_stack(struct journal *journal, const mapping_list *mappings, const uint64_t *path,
                    size_t depth);

/* The variable at an address, as `queue+40`, or null. The caller frees it. */
char *code_variable(struct journal *journal, const mapping_list *mappings, uint64_t address);
