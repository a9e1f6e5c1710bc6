/*
 * --tasks under oneTBB. Its algorithms are templates in the program, which call the library only
 * to spawn and to wait. A spawned task gets a table of virtual functions of ours, and its own back
 * as it starts. Its key is its address, and its group is its task_group_context.
 *
 * TBB before 2021 has none of these names, so its programs never come here.
 */
#include "held_call.h"
#include "linkage.h"
#include "tbb_type.h"

#include "recorder/dynamic_symbols.h"

static const struct call TBB_TASK = {"tbb task", CALL_THREAD_MARK};

/* The task that the calling thread is in. Values, since an exception can leave any frame. */
static __thread struct running {
    const struct tbb_type *type;
    word context;
    uint64_t iterations; /* of its range, that it has not given away */
} running __attribute__((tls_model("initial-exec")));

static bool is_within(word context)
{
    return running.type && running.context == context;
}

/*
 * `frame` is the tap's, or 0 for a task that its parent returns. `group` is 0 unless the task has
 * one other than its context. The tasks of an algorithm stay in the group and site of its first.
 */
static void spawn(struct task_log *log, word task, word context, word group, uintptr_t frame)
{
    const struct tbb_type *type = tbb_type_of(task);
    if (!type) {
        task_caveat(CAVEAT_OUT_OF_ORDER);
        return;
    }
    bool is_inner = !group && is_within(context) && !type->is_of_group;
    bool is_part = is_inner && type == running.type && type->is_spread;
    bool has_site = frame && (!is_within(context) || type->is_of_group);
    if (!is_inner)
        TASK_STEP(log, GROUP, group ? group : context);
    TASK_STEP(log, SPAWN, task, has_site ? task_site(log, &TBB_TASK, frame) : 0,
              (is_inner && running.type->waits ? SPAWN_CHILD : 0) | (is_part ? SPAWN_SIBLING : 0));
    if (is_part) {
        running.iterations = advance(tbb_iterations(type, task), running.iterations);
        TASK_STEP(log, SPREAD, .amount = tbb_pieces(type, task, running.iterations));
    }
    tbb_adopt(task, type);
}

word tbb_run(word task, word details, const struct tbb_type *type, tbb_method *method)
{
    struct task_log *log = task_log();
    if (!log)
        return method(task, details);
    struct running outer = running;
    running = (struct running){type, *(word *)details, tbb_iterations(type, task)};
    task_start(log, (struct step){STEP_START, task});
    if (type->is_spread)
        TASK_STEP(log, SPREAD, .amount = tbb_pieces(type, task, running.iterations));
    if (type->has_caveat)
        task_caveat(type->caveat);
    word next = method(task, details);
    if (next) {
        task_pause(log);
        spawn(log, next, running.context, 0, 0);
    }
    task_end(log, (struct step){STEP_END}, TBB_TASK.name);
    running = outer;
    return next;
}

static word follow_spawn(struct held_call *call, uintptr_t frame)
{
    task_pause(call->log);
    spawn(call->log, call->a[1], call->a[2], 0, frame);
    word result = held_forward(call);
    task_resume(call->log);
    return result;
}

/* The thread is paused. A task cannot wait for all of the context that it is in itself. */
static word wait_for(struct held_call *call, word group)
{
    bool is_own = is_within(group);
    if (is_own && !running.type->waits)
        task_caveat(CAVEAT_SHARED_CONTEXT);
    word result = held_forward(call);
    task_resume(call->log);
    task_write(call->log, &(struct step){is_own ? STEP_WAIT_CHILDREN : STEP_WAIT_GROUP, group});
    return result;
}

static word follow_wait(struct held_call *call)
{
    task_pause(call->log);
    return wait_for(call, call->a[2]);
}

/* A loop within its caller's context, as in parallel_for_each, is known by its wait_context. */
static word follow_run_and_wait(struct held_call *call, uintptr_t frame)
{
    task_pause(call->log);
    const struct tbb_type *type = tbb_type_of(call->a[1]);
    word group = type && type->is_of_loop && is_within(call->a[4]) ? call->a[3] : 0;
    spawn(call->log, call->a[1], call->a[2], group, frame);
    return wait_for(call, group ? group : call->a[4]);
}

static word follow_enqueue(struct held_call *call, word context, uintptr_t frame)
{
    task_pause(call->log);
    task_caveat(CAVEAT_ENQUEUE);
    spawn(call->log, call->a[1], context, 0, frame);
    word result = held_forward(call);
    task_resume(call->log);
    return result;
}

static word follow_nothing(struct held_call *call, enum caveat_kind caveat)
{
    task_caveat(caveat);
    return held_forward(call);
}

/* clang-format off */
#define ENTRY_POINTS(X)                                                                           \
    X(_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextE,                           \
      follow_spawn(call, TAP_FRAME))                                                              \
    X(_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextEt,                          \
      follow_spawn(call, TAP_FRAME))                                                              \
    X(_ZN3tbb6detail2r116execute_and_waitERNS0_2d14taskERNS2_18task_group_contextERNS2_12wait_contextES6_, \
      follow_run_and_wait(call, TAP_FRAME))                                                       \
    X(_ZN3tbb6detail2r14waitERNS0_2d112wait_contextERNS2_18task_group_contextE,                   \
      follow_wait(call))                                                                          \
    X(_ZN3tbb6detail2r17enqueueERNS0_2d14taskEPNS2_15task_arena_baseE,                            \
      follow_enqueue(call, 0, TAP_FRAME))                                                         \
    X(_ZN3tbb6detail2r17enqueueERNS0_2d14taskERNS2_18task_group_contextEPNS2_15task_arena_baseE,  \
      follow_enqueue(call, a2, TAP_FRAME))                                                        \
    X(_ZN3tbb6detail2r16submitERNS0_2d14taskERNS2_18task_group_contextEPNS1_5arenaEm,             \
      (task_caveat(CAVEAT_FLOW_GRAPH), follow_spawn(call, TAP_FRAME)))                            \
    X(_ZN3tbb6detail2r117parallel_pipelineERNS0_2d118task_group_contextEmRKNS2_11filter_nodeE,    \
      follow_nothing(call, CAVEAT_PIPELINE))                                                      \
    X(_ZN3tbb6detail2r17suspendEPFvPvPNS1_18suspend_point_typeEES2_,                              \
      follow_nothing(call, CAVEAT_RESUMABLE))
/* clang-format on */

#define X(symbol, follow) ENTRY_##symbol,
enum {
    ENTRY_POINTS(X)
};
#undef X

#define X(symbol, follow) #symbol,
static const char *const NAMES[] = {ENTRY_POINTS(X)};
#undef X

/* The layout of a task is part of the interface, whose thousands say when it changes. */
static bool is_known_version(uintptr_t first_entry)
{
    int (*version)(void) =
        (int (*)(void))dynamic_function(first_entry, "TBB_runtime_interface_version");
    return version && version() / 1000 == 12;
}

LINKAGE(tbb, NAMES, {"_ZN3tbb6detail2r1"}, is_known_version);

__attribute__((constructor)) static void find_linked(void)
{
    linkage_find_global(&tbb);
}

#define X(symbol, follow)                        \
    FOLLOWED_TAP(symbol, 6, tbb, RETURN_ADDRESS, \
                 runtime->is_recorded ? (follow) : follow_nothing(call, CAVEAT_TBB_VERSION))
ENTRY_POINTS(X)
