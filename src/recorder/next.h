/* The definition that a tap stands in front of, which may be another tool's. */
#pragma once

#include "base/shared.h"

/*
 * Also looks in libraries loaded with RTLD_LOCAL. `version` is null for the default one. Returns
 * null if there is no such definition. Leaves errno alone.
 */
void *next_definition(const char *name, const char *version);

/* The same, remembered in `*cache`. With no definition it ends as the dynamic linker would. */
void *next_resolve(void **cache, const char *name, const char *version);

/* The next definition of a declared function, with its type. */
#define NEXT(function) NEXT_VERSION(function, #function, NULL)

#define NEXT_VERSION(like, name, version)                                                       \
    ({                                                                                          \
        static void *cache_;                                                                    \
        void *next_ = PEEK(cache_);                                                             \
        (typeof(&(like)))(__builtin_expect(!!next_, 1) ? next_                                  \
                                                       : next_resolve(&cache_, name, version)); \
    })
