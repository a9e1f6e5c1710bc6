#include "openmp_body.h"

#include "openmp.h"

enum {
    STAND_INS = 1024,
    MOST_PROBES = 64, /* so that a full table stays cheap */
};

static const uintptr_t IS_TASK = (uintptr_t)1 << 63;

__thread uintptr_t openmp_current_body;

/* A hash table whose entries never change once they are set. */
static uintptr_t bodies[STAND_INS];

__attribute__((noinline)) static void run(void *argument, size_t slot)
{
    uintptr_t entry = PEEK(bodies[slot]), outer = openmp_current_body;
    uintptr_t body = openmp_current_body = entry & ~IS_TASK;
    const struct call *after = &OPENMP_BARRIER;
    struct task_log *log = entry & IS_TASK ? NULL : task_log(); /* marks can take microseconds */
    if (log)
        task_pause(log);
    if (entry & IS_TASK) /* threads run tasks while they wait, and that is work */
        after = tap_leave_state(TAP_FRAME) ? &OPENMP_IDLE : NULL;
    else
        tap_pass_mark(&OPENMP_PARALLEL, body + 1, TAP_FRAME);
    if (log)
        task_resume(log);
    ((void (*)(void *))body)(argument);
    if (after && task_log())
        task_pause(task_log());
    if (after)
        tap_enter_state(after, body + 1, TAP_FRAME);
    openmp_current_body = outer;
}

/* Applies X to the octal numbers from 00000 to 01777. */
#define TIMES_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define TIMES_32(X, n, a, b, c, d) \
    TIMES_8(X, n##a) TIMES_8(X, n##b) TIMES_8(X, n##c) TIMES_8(X, n##d)
#define TIMES_64(X, n) TIMES_32(X, n, 0, 1, 2, 3) TIMES_32(X, n, 4, 5, 6, 7)
#define TIMES_256(X, n, a, b, c, d) \
    TIMES_64(X, n##a) TIMES_64(X, n##b) TIMES_64(X, n##c) TIMES_64(X, n##d)
#define TIMES_512(X, n) TIMES_256(X, n, 0, 1, 2, 3) TIMES_256(X, n, 4, 5, 6, 7)
#define EACH_SLOT(X) TIMES_512(X, 00) TIMES_512(X, 01)

#define DEFINE(slot)                        \
    static void stand_in_##slot(void *data) \
    {                                       \
        run(data, slot);                    \
    }
EACH_SLOT(DEFINE)

#define LIST(slot) stand_in_##slot,
static void (*const FUNCTIONS[STAND_INS])(void *) = {EACH_SLOT(LIST)};

uintptr_t openmp_stand_in(uintptr_t body, bool is_task)
{
    uintptr_t wanted = body | (is_task ? IS_TASK : 0);
    uint64_t first = map_key(0, body);
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        size_t slot = (first + probe) % STAND_INS;
        uintptr_t entry = PEEK(bodies[slot]);
        if (!entry && __atomic_compare_exchange_n(&bodies[slot], &entry, wanted, false,
                                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            entry = wanted;
        if (entry == wanted)
            return (uintptr_t)FUNCTIONS[slot];
    }
    return 0;
}
