/*
 * The entry points of a runtime, as each calling library sees them.
 *
 * A process can hold several copies of one, as when Python packages each bring their own. A caller
 * must reach the one that answers its untapped calls.
 */
#pragma once

#include "recorder/next.h"

#include <stdint.h>

enum {
    MOST_ENTRIES = 96
};

/* Its entry points are found together, before it has any workers. */
struct linked_runtime {
    struct linked_runtime *older;
    uintptr_t library; /* where the caller is loaded */
    uint32_t unloads;
    bool is_recorded;
    void *entries[MOST_ENTRIES];
};

struct linkage {
    const char *const *names; /* every version of the runtime has the first */
    size_t count;
    const char *prefixes[3];                    /* of the names of its functions, tapped or not */
    bool (*is_recorded)(uintptr_t first_entry); /* null for always */
    uintptr_t (*other_caller)(void); /* to try if the caller has no such runtime; may be null */

    bool has_global; /* which comes first for every caller */
    struct linked_runtime *global, *newest;
};

/* Looks for one that the program was linked with. */
void linkage_find_global(struct linkage *linkage);
struct linked_runtime *linkage_find(struct linkage *linkage, uintptr_t caller);

/* For an entry that the runtime lacks. Ends the process as the dynamic linker would if all do. */
void linkage_borrow(const struct linkage *linkage, struct linked_runtime *runtime, size_t entry);

static inline const struct linked_runtime *linkage_of(struct linkage *linkage, uintptr_t caller,
                                                      size_t entry)
{
    struct linked_runtime *runtime =
        OBSERVE(linkage->has_global) ? linkage->global : linkage_find(linkage, caller);
    if (!runtime->entries[entry])
        linkage_borrow(linkage, runtime, entry);
    return runtime;
}

/* Defines `variable` for the array `NAMES`. */
#define LINKAGE(variable, NAMES, ...)                                      \
    _Static_assert(COUNT_OF(NAMES) <= MOST_ENTRIES, "too many entries");   \
    static struct linked_runtime variable##_global;                        \
    static struct linkage variable = {NAMES, COUNT_OF(NAMES), __VA_ARGS__, \
                                      .global = &variable##_global}
