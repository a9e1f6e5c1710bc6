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

static const struct call TBB_TASK = {"tbb task", CALL_THREAD_MARK};

/* The task that the calling thread is in. Values, since an exception can leave any frame. */
static __thread struct running {
    const struct tbb_type *type;
    word context;
    uint64_t iterations; /* of its range, that it has not given away */
} running __attribute__((tls_model("initial-exec")));

/* `frame` is the tap's, or 0 for a task that its parent returns. */
static void spawn(struct task_log *log, word task, word context, uintptr_t frame)
{
    const struct tbb_type *type = tbb_type_of(task);
    if (!type) {
        task_caveat(CAVEAT_OUT_OF_ORDER);
        return;
    }
    bool is_within = running.type && running.context == context;
    bool is_part = is_within && type == running.type && type->is_loop;
    bool has_site = frame && (!is_within || type->is_of_group);
    TASK_STEP(log, GROUP, context);
    TASK_STEP(log, SPAWN, task, has_site ? task_site(log, &TBB_TASK, frame) : 0,
              (is_within && running.type->waits ? SPAWN_CHILD : 0) | (is_part ? SPAWN_SIBLING : 0));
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
    if (type->is_loop)
        TASK_STEP(log, SPREAD, .amount = tbb_pieces(type, task, running.iterations));
    if (type->has_caveat)
        task_caveat(type->caveat);
    word next = method(task, details);
    if (next) {
        task_pause(log);
        spawn(log, next, running.context, 0);
    }
    task_end(log, (struct step){STEP_END}, TBB_TASK.name);
    running = outer;
    return next;
}

static word follow_spawn(struct held_call *call, uintptr_t frame)
{
    task_pause(call->log);
    spawn(call->log, call->a[1], call->a[2], frame);
    word result = held_forward(call);
    task_resume(call->log);
    return result;
}

/* The thread is paused. A task cannot wait for all of the context that it is in itself. */
static word wait_for(struct held_call *call, word context)
{
    bool is_within = running.type && running.context == context;
    if (is_within && !running.type->waits)
        task_caveat(CAVEAT_SHARED_CONTEXT);
    word result = held_forward(call);
    task_resume(call->log);
    task_write(call->log,
               &(struct step){is_within ? STEP_WAIT_CHILDREN : STEP_WAIT_GROUP, context});
    return result;
}

static word follow_wait(struct held_call *call)
{
    task_pause(call->log);
    return wait_for(call, call->a[2]);
}

static word follow_run_and_wait(struct held_call *call, uintptr_t frame)
{
    task_pause(call->log);
    spawn(call->log, call->a[1], call->a[2], frame);
    return wait_for(call, call->a[4]);
}

static word follow_enqueue(struct held_call *call, word context, uintptr_t frame)
{
    task_pause(call->log);
    task_caveat(CAVEAT_ENQUEUE);
    spawn(call->log, call->a[1], context, frame);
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
static bool is_known_version(const void *scope, const struct linked_runtime *runtime)
{
    (void)runtime;
    int (*version)(void) =
        (int (*)(void))next_definition_for(scope, "TBB_runtime_interface_version");
    return version && version() / 1000 == 12;
}

LINKAGE(tbb, NAMES, is_known_version);

__attribute__((constructor)) static void find_linked(void)
{
    linkage_find_global(&tbb);
}

#define X(symbol, follow)                        \
    FOLLOWED_TAP(symbol, 6, tbb, RETURN_ADDRESS, \
                 runtime->is_recorded ? (follow) : follow_nothing(call, CAVEAT_TBB_VERSION))
ENTRY_POINTS(X)
