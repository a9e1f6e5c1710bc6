/* An executable or library that observed processes have mapped. It is opened when first needed. */
#pragma once

#include "observer/journal.h"

#include <elfutils/libdw.h>

/* DWARF's numbers of the registers that unwinding needs. */
enum {
#if defined(__aarch64__)
    DWARF_FP = 29,
    DWARF_SP = 31,
#else
    DWARF_FP = 6,
    DWARF_SP = 7,
#endif
};

/* How to get from one address to its caller. Offsets are from the canonical frame address. */
struct step {
    enum {
        STEP_UNKNOWN,
        STEP_LAST,
        STEP_FROM_SP,
        STEP_FROM_FP,
        STEP_THROUGH_FP, /* a realigned frame, which keeps that address in a slot */
    } base;
    int32_t offset, return_offset, fp_offset; /* the last two are 0 if it is still in a register */
    bool is_named;                            /* so that `lock` is known */
    enum block_reason lock;
};

struct module {
    struct module_row row;
    bool is_runtime;
    enum block_reason within; /* MPI or OpenMP for their libraries */

    bool is_open;
    Elf *elf; /* null if the file cannot be read */
    Dwarf_CFI *frames;
    struct binary *binary;
    struct index addresses;
    ARRAY(struct step) steps;
};

struct module *module_new(const char *path);

/* Turns an offset in the file into the file's own address, and opens it if need be. */
uint64_t module_address(struct module *module, struct journal *journal, uint64_t offset);

/* The result holds until the next call. With `named`, it also tells libc's waiting functions. */
const struct step *module_step(struct module *module, uint64_t address, bool named);

/* Null if no variable is there. The caller frees it. */
char *module_variable(const struct module *module, uint64_t address);
