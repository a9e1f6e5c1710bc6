/* The tap of pthread_create, which decides whether the new thread is the program's own. */
#include "openmp.h"
#include "pinning.h"
#include "tasks.h"

#include "recorder/arena.h"
#include "recorder/next.h"
#include "recorder/recorder.h"

#include <errno.h>
#include <pthread.h>

enum role {
    ROLE_IGNORED, /* made inside a tapped call, as MPI's threads are, or by such a thread */
    ROLE_PROGRAM,
    ROLE_WORKER, /* of OpenMP, which waits until it is given a share */
};

/* What a new thread is told. It is not from malloc, since allocators make threads too. */
struct briefing {
    struct briefing *older;
    bool taken;
    enum role role;
    size_t stack_size;
    void *(*routine)(void *);
    void *argument;
};

static struct briefing *briefings;

static struct briefing *take_briefing(void)
{
    for (struct briefing *each = OBSERVE(briefings); each; each = each->older)
        if (!PEEK(each->taken) && !__atomic_test_and_set(&each->taken, __ATOMIC_ACQUIRE))
            return each;
    int error = errno;
    struct briefing *fresh = arena_take(sizeof *fresh);
    errno = error;
    if (fresh) {
        fresh->taken = true;
        PUSH_SHARED(briefings, fresh, older);
    }
    return fresh;
}

static void *start_thread(void *context)
{
    struct briefing *briefing = context;
    void *(*routine)(void *) = briefing->routine;
    void *argument = briefing->argument;
    thread_is_ignored = briefing->role == ROLE_IGNORED;
    if (briefing->role == ROLE_PROGRAM)
        tasks_note_thread(routine);
    if (recorder_adopt_thread(briefing->stack_size)) {
        recorder_goes_parallel(); /* again, in case the creator has ended and stopped the helper */
        if (briefing->role == ROLE_WORKER)
            tap_enter_state(&OPENMP_IDLE, 0, TAP_FRAME);
    }
    PUBLISH(briefing->taken, false);
    return routine(argument);
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    pthread_attr_t usual;
    size_t size = 0;
    pthread_attr_init(&usual);
    pthread_attr_getstacksize(attributes ? attributes : &usual, &size);
    pthread_attr_destroy(&usual);
    return size;
}

TAP int pthread_create(pthread_t *thread, const pthread_attr_t *attr,
                       void *(*start_routine)(void *), void *arg)
{
    static const struct call CALL = {"pthread_create", CALL_THREAD_MARK};
    struct briefing *briefing = take_briefing();
    if (!briefing)
        return pinning_create(thread, attr, start_routine, arg, RETURN_ADDRESS, start_routine);
    bool for_openmp = current_lane && openmp_is_calling(current_lane, RETURN_ADDRESS);
    struct lane *lane = for_openmp ? NULL : tap_enter(&CALL, TAP_FRAME);
    briefing->role = lane ? ROLE_PROGRAM : ROLE_IGNORED;
    if (for_openmp && !tap_is_nested(TAP_FRAME))
        briefing->role = ROLE_WORKER;
    briefing->stack_size = stack_size_of(attr);
    briefing->routine = start_routine;
    briefing->argument = arg;
    if (briefing->role != ROLE_IGNORED)
        recorder_goes_parallel();

    int result =
        pinning_create(thread, attr, start_thread, briefing, RETURN_ADDRESS, start_routine);
    if (result != 0)
        PUBLISH(briefing->taken, false);
    if (lane)
        tap_leave(lane, 0, 0, NULL, NULL);
    return result;
}
