/*
 * --tasks under LLVM's runtime. Its tool interface tells most of it. The rest is in the arguments
 * of a few entry points: the chunks of a loop, and whether it was the program that said `if(0)`.
 * A task's key is the address of its word.
 */
#include "held_call.h"
#include "linkage.h"
#include "openmp_tool.h"

/* From omp-tools.h. */
enum {
    TASK_EXPLICIT = 0x4,
    TASK_IS_WAIT = 0x10,
    TASK_UNTIED = 0x10000000,
    TASK_FINAL = 0x20000000,
    REGION_IS_LEAGUE = 0x40000000,

    STATUS_YIELD = 2,
    STATUS_DETACH = 4,
    STATUS_EARLY_FULFIL = 5,
    STATUS_LATE_FULFIL = 6,
    STATUS_SWITCH = 7,
    STATUS_WAIT_COMPLETE = 8,

    DEPENDS_IN = 1,
    DEPENDS_MUTEXINOUTSET = 4,
    DEPENDS_SOURCE = 5,
    DEPENDS_SINK = 6,
    DEPENDS_INOUTSET = 7,

    WORK_LOOP = 1,
    WORK_SINGLE_EXECUTOR = 3,
    WORK_STATIC_LOOP = 10, /* OpenMP 5.2 numbers the schedules from here */
    WORK_OTHER_LOOP = 13,

    MUTEX_CRITICAL = 5,
    MUTEX_ORDERED = 7,
};

static const uint64_t WORD_IS_READY = UINT64_C(1) << 62; /* and on no thread's stack */
static const uint64_t TEAM_KEYS = 1 << 14;

bool llvm_reports_tasks;

static int (*get_team)(int level, uint64_t **region, int *threads);

/* What the entry point that the thread is in has said about the tasks that it makes. */
static __thread struct {
    bool is_undeferred;
    uintptr_t caller;
} making __attribute__((tls_model("initial-exec")));

void llvm_open_team(struct task_log *log, uint64_t *region, int flags)
{
    static uint64_t teams;
    uint64_t site = task_site_at(log, &OPENMP_PARALLEL, *region);
    *region |= ADD_SHARED(teams, 1) % TEAM_KEYS << 48;
    if (flags & REGION_IS_LEAGUE)
        task_caveat(CAVEAT_TEAMS);
    TASK_STEP(log, OPEN_TEAM, llvm_team(region), site);
}

void llvm_close_team(struct task_log *log, const uint64_t *region)
{
    task_resume(log);
    TASK_STEP(log, CLOSE_TEAM, llvm_team(region));
}

static void on_task_create(const uint64_t *parent, const void *frame, uint64_t *task, int flags,
                           int has_dependences, uintptr_t address)
{
    (void)parent, (void)frame, (void)has_dependences;
    struct task_log *log = task_log();
    if (!log || !(flags & (TASK_EXPLICIT | TASK_IS_WAIT)))
        return;
    task_pause(log);
    if (flags & TASK_IS_WAIT) {
        TASK_STEP(log, SPAWN, (uintptr_t)task, .amount = SPAWN_UNDEFERRED | SPAWN_EMPTY);
        return;
    }
    if (making.caller || openmp_is_in_llvm(address))
        address = making.caller;
    *task |= WORD_IS_READY;
    TASK_STEP(log, SPAWN, (uintptr_t)task, task_site_at(log, &OPENMP_TASK, address),
              SPAWN_CHILD | (making.is_undeferred ? SPAWN_UNDEFERRED : 0) |
                  (flags & TASK_FINAL ? SPAWN_FINAL : 0));
    making.is_undeferred = false;
    if (flags & TASK_UNTIED)
        task_caveat(CAVEAT_UNTIED);
    task_resume(log);
}

struct tool_dependence {
    uint64_t address;
    int kind;
};

static void on_dependences(const uint64_t *task, const struct tool_dependence *list, int count)
{
    (void)task;
    struct task_log *log = task_log();
    for (int i = 0; log && i < count; i++) {
        int kind = list[i].kind;
        if (kind == DEPENDS_SOURCE || kind == DEPENDS_SINK)
            task_caveat(CAVEAT_ORDERED);
        else
            TASK_STEP(log, DEPEND, list[i].address,
                      .amount = kind == DEPENDS_IN              ? DEPEND_READ
                                : kind == DEPENDS_MUTEXINOUTSET ? DEPEND_EXCLUSIVE_SET
                                : kind == DEPENDS_INOUTSET      ? DEPEND_SET
                                                                : DEPEND_WRITE);
    }
}

void llvm_switch_task(struct task_log *log, uint64_t *prior, int status, uint64_t *next)
{
    if (status >= STATUS_DETACH && status <= STATUS_LATE_FULFIL)
        task_caveat(CAVEAT_DETACH);
    if (!prior || status == STATUS_EARLY_FULFIL || status == STATUS_LATE_FULFIL)
        return;
    if (status == STATUS_WAIT_COMPLETE) {
        task_resume(log);
        TASK_STEP(log, START, (uintptr_t)prior);
        TASK_STEP(log, END);
    } else if (status != STATUS_SWITCH && status != STATUS_YIELD) {
        task_end(log, (struct step){STEP_END}, OPENMP_TASK.name);
    } else if (next && *next & WORD_IS_READY) {
        *next &= ~WORD_IS_READY;
        making.caller = 0;
        task_start(log, (struct step){STEP_START, (uintptr_t)next});
    } else { /* an untied task goes back to the queue */
        *prior |= WORD_IS_READY;
        task_end(log, (struct step){STEP_SUSPEND, (uintptr_t)prior}, NULL);
    }
}

static void on_synchronisation(int kind, int scope)
{
    struct task_log *log = task_log();
    if (log && kind == WAIT_FOR_TASK_GROUP && scope == SCOPE_BEGIN)
        TASK_STEP(log, OPEN_SCOPE);
}

/* A static loop is one chunk a thread. Those of other loops follow, and take its place. */
static void on_work(int kind, int scope, const uint64_t *region, const uint64_t *task,
                    uint64_t count)
{
    (void)region, (void)task;
    struct task_log *log = task_log();
    if (log && kind == WORK_SINGLE_EXECUTOR && scope == SCOPE_BEGIN)
        TASK_MARK(log, ALONE);
    if (!log || (kind != WORK_LOOP && (kind < WORK_STATIC_LOOP || kind > WORK_OTHER_LOOP)))
        return;
    uint64_t *team;
    int threads = 1;
    if (scope == SCOPE_BEGIN && get_team)
        get_team(0, &team, &threads);
    TASK_MARK(log, CHUNK, .amount = scope == SCOPE_BEGIN ? iterations_in(count, (word)threads) : 0);
}

static void on_mutex_acquire(int kind)
{
    struct task_log *log = kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED ? task_log() : NULL;
    if (!log)
        return;
    task_pause(log);
    task_caveat(kind == MUTEX_CRITICAL ? CAVEAT_EXCLUSION : CAVEAT_ORDERED);
}

static void on_mutex_acquired(int kind)
{
    struct task_log *log = kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED ? task_log() : NULL;
    if (log)
        task_resume(log);
}

void llvm_follow_tasks(tool_look_up *look_up, tool_set_callback *set_callback)
{
    enum {
        ALWAYS = 5
    };
    get_team = (typeof(get_team))look_up("ompt_get_parallel_info");
    set_callback(ON_TASK_CREATE, (void *)on_task_create);
    set_callback(ON_SYNCHRONISATION, (void *)on_synchronisation);
    set_callback(ON_WORK, (void *)on_work);
    set_callback(ON_MUTEX_ACQUIRE, (void *)on_mutex_acquire);
    set_callback(ON_MUTEX_ACQUIRED, (void *)on_mutex_acquired);
    POST(llvm_reports_tasks, set_callback(ON_DEPENDENCES, (void *)on_dependences) == ALWAYS);
}

/* clang-format off */
#define ENTRY_POINTS(X)                                                  \
    X(__kmpc_omp_task_begin_if0, 6,  follow_undeferred(call))            \
    X(__kmpc_taskloop,           11, follow_taskloop(call))              \
    X(__kmpc_dispatch_next_4,    6,  follow_chunk(call, sizeof(int32_t))) \
    X(__kmpc_dispatch_next_4u,   6,  follow_chunk(call, sizeof(int32_t))) \
    X(__kmpc_dispatch_next_8,    6,  follow_chunk(call, sizeof(int64_t))) \
    X(__kmpc_dispatch_next_8u,   6,  follow_chunk(call, sizeof(int64_t)))
/* clang-format on */

static word follow_undeferred(struct held_call *call)
{
    making = (typeof(making)){true, call->caller};
    word result = held_forward(call);
    making = (typeof(making)){0};
    return result;
}

static word follow_taskloop(struct held_call *call)
{
    if (!(int)call->a[9]) /* neither a grain size nor a number of tasks */
        task_caveat(CAVEAT_PARTITIONED);
    making.caller = call->caller;
    word result = held_forward(call);
    making.caller = 0;
    return result;
}

/* Compilers count every loop up from 0 by 1, and the upper bound is the last iteration. */
static word follow_chunk(struct held_call *call, size_t size)
{
    const void *first = (void *)call->a[4], *last = (void *)call->a[5];
    task_pause(call->log);
    word result = held_forward(call);
    uint64_t count = 0;
    if ((int)result)
        count = 1 + (size == sizeof(uint32_t) ? *(uint32_t *)last - *(uint32_t *)first
                                              : *(uint64_t *)last - *(uint64_t *)first);
    task_resume(call->log);
    TASK_STEP(call->log, CHUNK, .amount = count);
    return result;
}

#define X(symbol, count, follow) ENTRY_##symbol,
enum {
    ENTRY_POINTS(X)
};
#undef X

#define X(symbol, count, follow) #symbol,
static const char *const NAMES[] = {ENTRY_POINTS(X)};
#undef X

LINKAGE(llvm, NAMES, {"__kmpc_"});

__attribute__((constructor)) static void find_linked(void)
{
    linkage_find_global(&llvm);
}

#define X(symbol, count, follow) FOLLOWED_TAP(symbol, count, llvm, RETURN_ADDRESS, follow)
ENTRY_POINTS(X)
