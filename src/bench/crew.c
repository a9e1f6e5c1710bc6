#include "bench/crew.h"

#include "base/memory.h"
#include "machine/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
} cpu_mask;

struct member {
    struct crew *crew;
    pthread_t thread;
    nanoseconds start, end;
    atomic_uint done; /* the number of the last task that it finished */
    char apart[128];  /* from the next member's lines */
};

struct crew {
    cpu_mask before;
    struct member *members;
    size_t count;
    crew_task *task; /* null ends the threads */
    void *context;
    atomic_uint number; /* of the task */
};

static void await_number(atomic_uint *number, unsigned wanted)
{
    while (atomic_load_explicit(number, memory_order_acquire) != wanted) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("yield");
#endif
    }
}

static void perform(struct member *member, unsigned number)
{
    struct crew *crew = member->crew;
    member->start = clock_now();
    crew->task(crew->context, (size_t)(member - crew->members));
    member->end = clock_now();
    atomic_store_explicit(&member->done, number, memory_order_release);
}

static void *serve(void *argument)
{
    struct member *member = argument;
    for (unsigned number = 1;; number++) {
        await_number(&member->crew->number, number);
        if (!member->crew->task)
            return NULL;
        perform(member, number);
    }
}

static unsigned announce(struct crew *crew, crew_task *task, void *context)
{
    crew->task = task;
    crew->context = context;
    return atomic_fetch_add(&crew->number, 1) + 1;
}

/* Returns an errno value. A thread is pinned from its birth, so it never spins on another's CPU. */
static int enlist(struct crew *crew, unsigned cpu)
{
    cpu_mask mask = {0};
    CPU_SET_S(cpu, sizeof mask, mask.sets);
    struct member *member = &crew->members[crew->count];
    member->crew = crew;
    if (!crew->count)
        return pthread_setaffinity_np(pthread_self(), sizeof mask, mask.sets);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int failure = pthread_attr_setaffinity_np(&attributes, sizeof mask, mask.sets);
    if (!failure)
        failure = pthread_create(&member->thread, &attributes, serve, member);
    pthread_attr_destroy(&attributes);
    return failure;
}

struct crew *crew_start(const cpu_order *cpus, struct error *error)
{
    struct crew *crew = memory_zeroed(1, sizeof *crew);
    crew->members = memory_zeroed(cpus->count, sizeof *crew->members);
    sched_getaffinity(0, sizeof crew->before, crew->before.sets);
    for (; crew->count < cpus->count; crew->count++) {
        errno = enlist(crew, cpus->items[crew->count]);
        if (errno) {
            error_set(error, "cannot start a thread on CPU %u: %m", cpus->items[crew->count]);
            crew_stop(crew);
            return NULL;
        }
    }
    return crew;
}

nanoseconds crew_run(struct crew *crew, crew_task *task, void *context)
{
    unsigned number = announce(crew, task, context);
    perform(&crew->members[0], number);
    nanoseconds start = UINT64_MAX, end = 0;
    for (struct member *member = crew->members; member < crew->members + crew->count; member++) {
        await_number(&member->done, number);
        start = lesser(start, member->start);
        end = greater(end, member->end);
    }
    return end - start;
}

void crew_stop(struct crew *crew)
{
    announce(crew, NULL, NULL);
    for (size_t i = 1; i < crew->count; i++)
        pthread_join(crew->members[i].thread, NULL);
    sched_setaffinity(0, sizeof crew->before, crew->before.sets);
    free(crew->members);
    free(crew);
}
