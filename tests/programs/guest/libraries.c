/* A program that loads libraries, and one that has names which the recorder uses too. */
#include "writes.h"

#include <dlfcn.h>

/* The operands are a function and libraries. Prints what the function returns in each. */
static void call(void)
{
    for (char **name = operands + 1; *name; name++) {
        void *library = dlopen(*name, RTLD_NOW | RTLD_LOCAL);
        CHECK(library != NULL);
        printf("%d\n", ((int (*)(void))dlsym(library, operands[0]))());
    }
}

static void reload(void)
{
    int file = open_written();
    for (int round = 0; round < 500; round++) {
        void *library = dlopen(operands[0], RTLD_NOW);
        CHECK(library && dlclose(library) == 0 && !dlopen(operands[0], RTLD_NOW | RTLD_NOLOAD));
        write_bytes(file, 1);
    }
}

/* Loads the first operand, and renames the second to the third before it calls into it. */
static void rebuild(void)
{
    void *library = dlopen(operands[0], RTLD_NOW);
    CHECK(library && rename(operands[1], operands[2]) == 0);
    CHECK(((int (*)(int))dlsym(library, "put"))(open_written()));
}

static void clash(void)
{
    write_bytes(open_written(), 5);
}

#define TRAP(name)  \
    void name(void) \
    {               \
        abort();    \
    }
TRAP(_Unwind_Backtrace)
TRAP(XXH3_64bits_withSeed)
TRAP(hash_text)
TRAP(map_put)
TRAP(arena_take)

MAIN(CASE(call), CASE(reload), CASE(rebuild), CASE(clash))
