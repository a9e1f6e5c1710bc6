/*
 * The taps of the calls in which one thread waits for others.
 *
 * A lock is recorded only if it looks taken. Looking costs one load and, unlike a trylock, changes
 * nothing for the lock or for other tools. The rare lock that is taken just after counts as work.
 */
#include "openmp.h"
#include "pinning.h"

#include <pthread.h>

/* Sanitizers object to a look at a lock's insides. */
#define LOOKS __attribute__((no_sanitize("thread"))) static inline bool

LOOKS mutex_is_taken(word address)
{
    const volatile pthread_mutex_t *mutex = (const pthread_mutex_t *)address;
    return mutex->__data.__lock && current_lane && mutex->__data.__owner != PEEK(current_lane->tid);
}

/* glibc's word has a bit for a writer, and above it the number of readers. */
enum {
    WRITER = 2,
    READERS = ~7
};

LOOKS rwlock_has(word address, int holders)
{
    return ((const volatile pthread_rwlock_t *)address)->__data.__readers & (unsigned)holders;
}

/* These never give a thread a lane: an allocator that is starting takes locks too. */
#define BODY(name, version, would_wait)                                                        \
    {                                                                                          \
        static const struct call CALL = {#name, CALL_THREAD_WAIT};                             \
        void *next = NEXT_NAMED(#name, version);                                               \
        if (!(would_wait) || !current_lane || openmp_is_calling(current_lane, RETURN_ADDRESS)) \
            return FORWARD(next, 6);                                                           \
        struct lane *lane = tap_enter(&CALL, TAP_FRAME);                                       \
        word result = FORWARD(next, 6);                                                        \
        if (lane)                                                                              \
            tap_leave(lane, 0, 0, NULL, NULL);                                                 \
        return result;                                                                         \
    }

#define WAIT(name, would_wait) WORD_TAP(name, 6) BODY(name, NULL, would_wait)

/* Where conditions have an old layout too, each version's callers must reach that version. */
#if defined(__x86_64__)
#define VERSION(name, tag, binding, version)                           \
    __asm__(".symver tap_" #tag "_" #name ", " #name binding version); \
    TAP word tap_##tag##_##name(WORDS_6(word));                        \
    word tap_##tag##_##name(WORDS_6(word)) BODY(name, version, true)
#define CONDITION_WAIT(name) \
    VERSION(name, old, "@", "GLIBC_2.2.5") VERSION(name, new, "@@", "GLIBC_2.3.2")
#else
#define CONDITION_WAIT(name) WAIT(name, true)
#endif

/* clang-format off */
CONDITION_WAIT(pthread_cond_wait)
CONDITION_WAIT(pthread_cond_timedwait)

/*   name                        would wait if */
WAIT(pthread_join,               pinning_note_join())
WAIT(pthread_timedjoin_np,       true)
WAIT(pthread_barrier_wait,       true)
WAIT(sem_wait,                   true)
WAIT(sem_timedwait,              true)
WAIT(pthread_mutex_lock,         mutex_is_taken(a1))
WAIT(pthread_mutex_timedlock,    mutex_is_taken(a1))
WAIT(pthread_rwlock_rdlock,      rwlock_has(a1, WRITER))
WAIT(pthread_rwlock_timedrdlock, rwlock_has(a1, WRITER))
WAIT(pthread_rwlock_wrlock,      rwlock_has(a1, WRITER | READERS))
WAIT(pthread_rwlock_timedwrlock, rwlock_has(a1, WRITER | READERS))
#if __GLIBC_PREREQ(2, 31)
WAIT(pthread_cond_clockwait,     true)
WAIT(pthread_clockjoin_np,       true)
WAIT(sem_clockwait,              true)
WAIT(pthread_mutex_clocklock,    mutex_is_taken(a1))
WAIT(pthread_rwlock_clockrdlock, rwlock_has(a1, WRITER))
WAIT(pthread_rwlock_clockwrlock, rwlock_has(a1, WRITER | READERS))
#endif
