#include "linkage.h"

#include "recorder/arena.h"
#include "recorder/module.h"
#include "recorder/recorder.h"
#include "recorder/task_log.h"

#include <dlfcn.h>
#include <errno.h>

/* A library may leave the choice to the one that loaded it, or have been left by a tail call. */
static const void *choose_scope(const struct linkage *linkage, uintptr_t caller)
{
    uintptr_t candidates[] = {caller, linkage->other_caller ? linkage->other_caller() : 0};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (next_definition_for((void *)candidates[i], linkage->names[0]))
            return (void *)candidates[i];
    return next_definition(linkage->names[0], NULL);
}

static void find_entries(const struct linkage *linkage, struct linked_runtime *runtime,
                         const void *scope)
{
    struct task_log *log = task_log(); /* looking up takes far longer than many a task */
    bool was_working = log && log->meter.working;
    if (log)
        task_pause(log);
    for (size_t entry = 0; entry < linkage->count; entry++)
        runtime->entries[entry] = next_definition_for(scope, linkage->names[entry]);
    runtime->is_recorded = recorder_is_on() && linkage->is_recorded(scope, runtime);
    if (was_working)
        task_resume(log);
}

void linkage_find_global(struct linkage *linkage)
{
    int error = errno;
    if (dlsym(RTLD_NEXT, linkage->names[0])) {
        recorder_adopt_thread(0);
        find_entries(linkage, linkage->global, NULL);
        PUBLISH(linkage->has_global, true);
    }
    dlerror();
    errno = error;
}

const struct linked_runtime *linkage_find(struct linkage *linkage, uintptr_t caller)
{
    uintptr_t library = module_start(caller);
    uint32_t unloads = PEEK(module_unloads);
    struct linked_runtime *stale = NULL;
    for (struct linked_runtime *each = OBSERVE(linkage->newest); each && !stale;
         each = each->older) {
        if (each->library == library && PEEK(each->unloads) == unloads)
            return each;
        if (each->library == library)
            stale = each;
    }
    const void *scope = choose_scope(linkage, caller);
    if (stale && stale->entries[0] == next_definition_for(scope, linkage->names[0])) {
        POST(stale->unloads, unloads);
        return stale;
    }
    int error = errno;
    recorder_adopt_thread(0);
    struct linked_runtime *runtime = arena_take(sizeof *runtime);
    errno = error;
    if (!runtime) { /* with no memory left, the best guess is that there is only one */
        find_entries(linkage, linkage->global, scope);
        return linkage->global;
    }
    *runtime = (struct linked_runtime){.library = library, .unloads = unloads};
    find_entries(linkage, runtime, scope);
    PUSH_SHARED(linkage->newest, runtime, older);
    return runtime;
}
