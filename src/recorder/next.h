/* The definition that a tap stands in front of, which may be another tool's. */
#pragma once

#include "base/shared.h"

#include <stdbool.h>
#include <stddef.h>

/*
 * Also looks in libraries loaded with RTLD_LOCAL. `version` is null for the default one. Returns
 * null if there is no such definition. Leaves errno alone.
 */
void *next_definition(const char *name, const char *version);

/*
 * The definition that the code at `caller` would get without the recorder, where libraries loaded
 * with RTLD_LOCAL may each bring their own. Null if neither it nor its dependencies have one.
 */
void *next_definition_for(const void *caller, const char *name);

/* Ends the process as the dynamic linker does when a called function is nowhere to be found. */
__attribute__((noreturn)) void next_is_missing(const char *name);

struct next {
    const char *name, *version;
    void *function; /* null until it is looked up */
    bool is_libc;   /* and not another tool; known once the recorder has loaded */
};

void *next_resolve(struct next *next);

static inline void *next_function(struct next *next)
{
    void *function = PEEK(next->function);
    return __builtin_expect(!!function, 1) ? function : next_resolve(next);
}

/* The next definition of a declared function, with its type. It is looked up when first used. */
#define NEXT(function)                              \
    ({                                              \
        static struct next next_ = {#function};     \
        (typeof(&(function)))next_function(&next_); \
    })

/*
 * The same for a function of libc, which is looked up as the recorder loads. Later that might
 * deadlock: in a signal handler, or in a thread that a constructor under dlopen waits for.
 */
#define NEXT_IN_LIBC(function) ((typeof(&(function)))NEXT_NAMED(#function, NULL))
#define NEXT_NAMED(name, version) next_function(NEXT_ENTRY(name, version))
#define NEXT_ENTRY(name, version)                                                                \
    ({                                                                                           \
        static struct next next_                                                                 \
            __attribute__((section("next_in_libc"), aligned(sizeof(void *)))) = {name, version}; \
        &next_;                                                                                  \
    })

/* Looks up all of libc's. */
void next_prepare(void);
