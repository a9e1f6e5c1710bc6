#include "machine/papi.h"

#include "base/array.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* These have been the same from PAPI 5 to 7. */
enum {
    PAPI_NULL = -1,
    PAPI_EINVAL = -1,
    PAPI_ENUM_ALL = 0,
    PAPI_ENUM_FIRST = 1,
    PAPI_CPU_ATTACH = 27,
    PAPI_INHERIT = 28,
    PAPI_NATIVE_MASK = 0x40000000,
    PAPI_NAME_SIZE = 1024,
};
#define PAPI_PRESET_MASK INT32_MIN

#define FUNCTIONS(X)                                \
    X(int, library_init, int)                       \
    X(int, thread_init, unsigned long (*)(void))    \
    X(int, register_thread, void)                   \
    X(char *, strerror, int)                        \
    X(int, event_name_to_code, const char *, int *) \
    X(int, event_code_to_name, int, char *)         \
    X(int, query_event, int)                        \
    X(int, get_event_component, int)                \
    X(int, num_components, void)                    \
    X(int, enum_event, int *, int)                  \
    X(int, enum_cmp_event, int *, int, int)         \
    X(int, create_eventset, int *)                  \
    X(int, assign_eventset_component, int, int)     \
    X(int, attach, int, unsigned long)              \
    X(int, set_opt, int, void *)                    \
    X(int, add_named_event, int, const char *)      \
    X(int, start, int)                              \
    X(int, read, int, long long *)                  \
    X(int, stop, int, long long *)                  \
    X(int, cleanup_eventset, int)                   \
    X(int, destroy_eventset, int *)

static struct {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    FUNCTIONS(DECLARE)
} papi;

static const char *load_failure;

static unsigned long own_thread(void)
{
    return (unsigned long)gettid();
}

/* PAPI starts only for a caller that names its own major and minor version. */
static bool start_library(void)
{
    for (int major = 9; major >= 5; major--) {
        for (int minor = 0; minor < 10; minor++) {
            int result = papi.library_init(major << 24 | minor << 16);
            if (result != PAPI_EINVAL)
                return result > 0;
        }
    }
    return false;
}

static void load_once(void)
{
    static const char *const NAMES[] = {"libpapi.so",     "libpapi.so.7.2", "libpapi.so.7.1",
                                        "libpapi.so.7.0", "libpapi.so.6.0", "libpapi.so.5"};
    void *library = NULL;
    /* The program's own copy comes first: two would compete for the counters. */
    for (size_t i = 0; i < 2 * COUNT_OF(NAMES) && !library; i++)
        library = dlopen(NAMES[i % COUNT_OF(NAMES)],
                         RTLD_LAZY | RTLD_LOCAL | (i < COUNT_OF(NAMES) ? RTLD_NOLOAD : 0));
    bool found = library != NULL;
#define FIND(result, name, ...) found = found && (papi.name = dlsym(library, "PAPI_" #name));
    FUNCTIONS(FIND)
    if (!found)
        load_failure = "it needs PAPI, and libpapi.so is not on the library path";
    else if (!start_library())
        load_failure = "PAPI does not start on this machine";
    else
        papi.thread_init(own_thread);
}

static bool load(struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    if (!load_failure)
        papi.register_thread(); /* or looking a name up crashes in any thread but the first */
    return !load_failure || error_set(error, "%s", load_failure);
}

bool papi_is_loaded(void)
{
    return load(&(struct error){0});
}

static bool succeeds(int result, struct error *error)
{
    if (result >= 0)
        return true;
    const char *text = papi.strerror(result);
    return error_set(error, "PAPI says: %s", text ? text : "unknown error");
}

int papi_component(const char *name, struct error *error)
{
    int code = 0;
    if (!load(error))
        return -1;
    if (papi.event_name_to_code(name, &code) < 0) {
        error_set(error, "PAPI has no such event on this machine");
        return -1;
    }
    if (code & PAPI_PRESET_MASK && papi.query_event(code) < 0) {
        error_set(error, "PAPI cannot count this preset on this machine");
        return -1;
    }
    int component = papi.get_event_component(code);
    return succeeds(component, error) ? component : -1;
}

/* Components other than the first count a device or a library, whoever asks. */
static bool aim(const struct papi_set *set, struct event_target target, struct error *error)
{
    if (set->component != 0)
        return true;
    if (target.scope == SCOPE_CPU)
        return succeeds(papi.set_opt(PAPI_CPU_ATTACH, (int[64]){set->handle, target.cpu}), error);
    if (target.on_one_cpu)
        return error_set(error, "PAPI cannot count a program on one CPU only");
    if (target.scope == SCOPE_PROCESS &&
        !succeeds(papi.set_opt(PAPI_INHERIT, (int[64]){set->handle, 1}), error))
        return false;
    pid_t task = !target.task && target.scope == SCOPE_PROCESS ? getpid() : target.task;
    return !task || task == gettid() ||
           succeeds(papi.attach(set->handle, (unsigned long)task), error);
}

bool papi_add(struct papi_set *set, const char *name, struct event_target target,
              struct error *error)
{
    if (!set->open) {
        set->handle = PAPI_NULL;
        set->open = succeeds(papi.create_eventset(&set->handle), error);
        if (!set->open ||
            !succeeds(papi.assign_eventset_component(set->handle, set->component), error) ||
            !aim(set, target, error)) {
            papi_close(set);
            return false;
        }
    }
    if (set->count == PAPI_MOST_EVENTS)
        return error_set(error, "a component counts at most %d events", PAPI_MOST_EVENTS);
    if (!succeeds(papi.add_named_event(set->handle, name), error))
        return false;
    set->count++;
    return true;
}

bool papi_start(struct papi_set *set, struct error *error)
{
    set->running = succeeds(papi.start(set->handle), error);
    return set->running;
}

bool papi_read(const struct papi_set *set, long long values[PAPI_MOST_EVENTS])
{
    return set->running && papi.read(set->handle, values) >= 0;
}

void papi_close(struct papi_set *set)
{
    long long values[PAPI_MOST_EVENTS];
    if (set->running)
        papi.stop(set->handle, values);
    if (set->open) {
        papi.cleanup_eventset(set->handle);
        papi.destroy_eventset(&set->handle);
    }
    *set = (struct papi_set){.component = set->component};
}

static void list_code(int code, event_visitor *visit, void *context)
{
    char name[PAPI_NAME_SIZE];
    if (papi.event_code_to_name(code, name) >= 0 &&
        (code & PAPI_PRESET_MASK || strstr(name, ":::")))
        visit(&(struct event_listing){name, "PAPI", ""}, context);
}

void papi_list(event_visitor *visit, void *context)
{
    if (!papi_is_loaded())
        return;
    int code = PAPI_PRESET_MASK;
    for (int step = PAPI_ENUM_FIRST; papi.enum_event(&code, step) >= 0; step = PAPI_ENUM_ALL)
        list_code(code, visit, context);
    /* The first component's events are libpfm4's. */
    for (int component = 1; component < papi.num_components(); component++) {
        code = PAPI_NATIVE_MASK;
        for (int step = PAPI_ENUM_FIRST; papi.enum_cmp_event(&code, step, component) >= 0;
             step = PAPI_ENUM_ALL)
            list_code(code, visit, context);
    }
}
