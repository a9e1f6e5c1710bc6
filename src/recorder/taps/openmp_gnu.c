/*
 * OpenMP under GCC's runtime, which has no tool interface: taps made from openmp_gnu_calls.def.
 *
 * A process can hold several runtimes, as when Python packages each bring their own. A caller must
 * reach the one that answers its untapped calls, or each of its threads would do all of the work.
 */
#include "openmp.h"
#include "openmp_body.h"

#include "recorder/arena.h"
#include "recorder/recorder.h"

#include <dlfcn.h>
#include <errno.h>

enum entry {
#define REGION(symbol, detail) ENTRY_##symbol,
#define TASKS REGION
#define WAIT REGION
#include "openmp_gnu_calls.def"
    ENTRIES
};

static const char *const NAMES[ENTRIES] = {
#define REGION(symbol, detail) #symbol,
#define TASKS REGION
#define WAIT REGION
#include "openmp_gnu_calls.def"
};

/* As one library sees it. Its entry points are found together, before it has any workers. */
struct runtime {
    struct runtime *older;
    uintptr_t library; /* where that is loaded */
    uint32_t unloads;
    bool is_recorded; /* LLVM's has these entry points too, but reports through OMPT */
    void *entries[ENTRIES];
};

static struct runtime *runtimes;

/* The one that the program was linked with, which comes first for every caller. */
static struct runtime linked;
static bool has_linked;

/* A library may leave the choice to the one that loaded it, or have been left by a tail call. */
static const void *choose_scope(uintptr_t caller)
{
    const void *candidates[] = {(void *)caller, (void *)openmp_current_body};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (next_definition_for(candidates[i], NAMES[ENTRY_GOMP_barrier]))
            return candidates[i];
    return next_definition(NAMES[ENTRY_GOMP_barrier], NULL);
}

static void find_entries(struct runtime *runtime, const void *scope)
{
    for (size_t entry = 0; entry < ENTRIES; entry++)
        runtime->entries[entry] = next_definition_for(scope, NAMES[entry]);
    uintptr_t llvm = module_start((uintptr_t)next_definition_for(scope, "__kmpc_fork_call"));
    runtime->is_recorded =
        recorder_is_on() && llvm != module_start((uintptr_t)runtime->entries[ENTRY_GOMP_barrier]);
}

__attribute__((constructor)) static void find_linked(void)
{
    int error = errno;
    if (dlsym(RTLD_NEXT, NAMES[ENTRY_GOMP_barrier])) {
        recorder_adopt_thread(0);
        find_entries(&linked, NULL);
        PUBLISH(has_linked, true);
    }
    dlerror();
    errno = error;
}

__attribute__((noinline)) static const struct runtime *find_runtime(uintptr_t caller)
{
    uintptr_t library = module_start(caller);
    uint32_t unloads = PEEK(module_unloads);
    struct runtime *stale = NULL;
    for (struct runtime *each = OBSERVE(runtimes); each && !stale; each = each->older) {
        if (each->library == library && PEEK(each->unloads) == unloads)
            return each;
        if (each->library == library)
            stale = each;
    }
    const void *scope = choose_scope(caller);
    if (stale && stale->entries[ENTRY_GOMP_barrier] ==
                     next_definition_for(scope, NAMES[ENTRY_GOMP_barrier])) {
        POST(stale->unloads, unloads);
        return stale;
    }
    int error = errno;
    recorder_adopt_thread(0);
    struct runtime *runtime = arena_take(sizeof *runtime);
    errno = error;
    if (!runtime) { /* with no memory left, the best guess is that there is only one */
        find_entries(&linked, scope);
        return &linked;
    }
    *runtime = (struct runtime){.library = library, .unloads = unloads};
    find_entries(runtime, scope);
    PUSH_SHARED(runtimes, runtime, older);
    return runtime;
}

static inline const struct runtime *runtime_of(uintptr_t caller, enum entry entry)
{
    const struct runtime *runtime = OBSERVE(has_linked) ? &linked : find_runtime(caller);
    if (!runtime->entries[entry])
        next_is_missing(NAMES[entry]);
    return runtime;
}

/* A body that ends in a wait jumps to it, and so leaves no return address of its own. */
static uintptr_t caller_of_wait(uintptr_t address)
{
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    extern const char __etext[] __attribute__((visibility("hidden")));
    bool is_ours = address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext;
    return is_ours && openmp_current_body ? openmp_current_body + 1 : address;
}

#define REGION(symbol, count)                                                  \
    WORD_TAP(symbol, count)                                                    \
    {                                                                          \
        const struct runtime *runtime = runtime_of(a1, ENTRY_##symbol);        \
        word stand_in = runtime->is_recorded ? openmp_stand_in(a1, false) : 0; \
        if (!stand_in)                                                         \
            return FORWARD(runtime->entries[ENTRY_##symbol], count);           \
        tap_enter_state(&OPENMP_PARALLEL, a1 + 1, TAP_FRAME);                  \
        a1 = stand_in;                                                         \
        word result = FORWARD(runtime->entries[ENTRY_##symbol], count);        \
        tap_leave_state(TAP_FRAME);                                            \
        return result;                                                         \
    }

#define TASKS(symbol, count)                                                  \
    WORD_TAP(symbol, count)                                                   \
    {                                                                         \
        const struct runtime *runtime = runtime_of(a1, ENTRY_##symbol);       \
        word stand_in = runtime->is_recorded ? openmp_stand_in(a1, true) : 0; \
        a1 = stand_in ? stand_in : a1;                                        \
        return FORWARD(runtime->entries[ENTRY_##symbol], count);              \
    }

#define WAIT(symbol, state)                                                 \
    WORD_TAP(symbol, 6)                                                     \
    {                                                                       \
        uintptr_t caller = caller_of_wait(RETURN_ADDRESS);                  \
        const struct runtime *runtime = runtime_of(caller, ENTRY_##symbol); \
        if (!runtime->is_recorded)                                          \
            return FORWARD(runtime->entries[ENTRY_##symbol], 6);            \
        tap_enter_state(&(state), caller, TAP_FRAME);                       \
        word result = FORWARD(runtime->entries[ENTRY_##symbol], 6);         \
        tap_leave_state(TAP_FRAME);                                         \
        return result;                                                      \
    }

#include "openmp_gnu_calls.def"
