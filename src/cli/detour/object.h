/* An executable or library as the planner of detours needs it: its functions and their code. */
#pragma once

#include "base/array.h"
#include "cli/detour/pattern.h"
#include "cli/detour/prologue.h"

#include <elfutils/libdw.h>

struct object_function {
    const char *symbol;
    uint64_t address, size;
    bool is_indirect; /* the symbol is that of an IFUNC's resolver */
};

struct object {
    Elf *code, *debug;
    Dwarf_CFI *frames;
    ARRAY(struct object_function) functions;
    ARRAY(uint64_t) loader_slots; /* in the GOT, of dlopen and its like */
    struct symbol_context context;
    bool is_instrumented, announces_itself, is_go, is_libunwind, knows_slots;
};

/* Returns false if it is no ELF file that can be read. */
bool object_open(const char *path, struct object *object);
void object_close(struct object *object);

/* Why a function must not be timed whatever its code, or null. */
const char *object_objection(const struct object *object, const struct object_function *function);

/* Fills in the rest of the function's code, after `is_timed`, and the ways into it. Returns null,
 * or why there is none. */
const char *object_ways(struct object *object, const struct object_function *function,
                        struct function_code *code, struct ways *ways);
