/*
 * OpenMP under LLVM's runtime and its relatives, through OMPT, the standard's tool interface.
 * A runtime takes one tool, so this one stands back if the user has another.
 */
#include "openmp.h"

#include "machine/variables.h"
#include "recorder/recorder.h"

/* From the standard's omp-tools.h, which GCC does not have. */
enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_WAIT = 16,

    SCOPE_BEGIN = 1,
    INITIAL_TASK = 1,
    WAIT_FOR_TASKS = 5,
    WAIT_FOR_TASK_GROUP = 6,
};

struct tool {
    int (*initialize)(void *(*look_up)(const char *), int device, const uint64_t *data);
    void (*finalize)(const uint64_t *data);
    uint64_t data;
};

/* The runtime keeps a word for each region and task. Ours is the region's address, and this bit. */
static const uint64_t WAS_WAITING = UINT64_C(1) << 63;

static void on_parallel_begin(const uint64_t *task, const void *frame, uint64_t *region,
                              unsigned threads, int flags, uintptr_t address)
{
    (void)frame, (void)threads, (void)flags;
    *region = task && openmp_is_in_llvm(address) ? *task : address;
    tap_enter_state(&OPENMP_PARALLEL, *region, TAP_FRAME);
}

static void on_implicit_task(int scope, const uint64_t *region, uint64_t *task, unsigned threads,
                             unsigned index, int flags)
{
    (void)threads, (void)index;
    if (scope == SCOPE_BEGIN && region && !(flags & INITIAL_TASK))
        tap_pass_mark(&OPENMP_PARALLEL, *task = *region, TAP_FRAME);
}

/* A region of one thread has no barrier, but its share needs an end. */
static void on_parallel_end(const uint64_t *region)
{
    if (tap_leave_state(TAP_FRAME))
        return;
    tap_enter_state(&OPENMP_BARRIER, *region, TAP_FRAME);
    tap_leave_state(TAP_FRAME);
}

/* A region's closing barrier ends with no region, and its state lasts until the next event. */
static void on_wait(int kind, int scope, const uint64_t *region, const uint64_t *task,
                    uintptr_t address)
{
    if (scope != SCOPE_BEGIN) {
        if (region)
            tap_leave_state(TAP_FRAME);
        return;
    }
    uintptr_t own = task ? *task : 0;
    bool is_users = address && (address == own || !openmp_is_in_llvm(address));
    bool for_tasks = kind == WAIT_FOR_TASKS || kind == WAIT_FOR_TASK_GROUP;
    tap_enter_state(for_tasks ? &OPENMP_TASK_WAIT : &OPENMP_BARRIER, is_users ? address : own,
                    TAP_FRAME);
}

/* Threads run tasks while they wait, and that is work. */
static void on_task_schedule(uint64_t *prior, int status, uint64_t *next)
{
    (void)status;
    if (!prior || !next)
        return;
    if (*next & WAS_WAITING) {
        *next &= ~WAS_WAITING;
        tap_enter_state(&OPENMP_IDLE, *next, TAP_FRAME);
        return;
    }
    if (!*next)
        *next = *prior;
    if (tap_leave_state(TAP_FRAME))
        *prior |= WAS_WAITING;
}

static int initialize(void *(*look_up)(const char *), int device, const uint64_t *data)
{
    (void)device, (void)data;
    int (*set_callback)(int, void *) = (int (*)(int, void *))look_up("ompt_set_callback");
    if (!set_callback)
        return false;
    POST(openmp_llvm_start, module_start((uintptr_t)look_up));
    set_callback(ON_PARALLEL_BEGIN, (void *)on_parallel_begin);
    set_callback(ON_PARALLEL_END, (void *)on_parallel_end);
    set_callback(ON_TASK_SCHEDULE, (void *)on_task_schedule);
    set_callback(ON_IMPLICIT_TASK, (void *)on_implicit_task);
    set_callback(ON_WAIT, (void *)on_wait);
    return true;
}

static void finalize(const uint64_t *data)
{
    (void)data;
}

TAP struct tool *ompt_start_tool(unsigned version, const char *runtime);
struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct tool own = {initialize, finalize};
    typeof(&ompt_start_tool) next =
        (typeof(next))next_definition_for(__builtin_return_address(0), "ompt_start_tool");
    struct tool *users = next ? next(version, runtime) : NULL;
    recorder_adopt_thread(0);
    return users || variable_text("OMP_TOOL_LIBRARIES") || !recorder_is_on() ? users : &own;
}
