/*
 * The taps of the calls in which one thread waits for others.
 *
 * A lock is recorded only if it looks taken. Looking costs one load and, unlike a trylock, changes
 * nothing for the lock or for other tools. The rare lock that is taken just after counts as work.
 * The calls that make, try, release and signal a lock are tapped for `--blocked` alone.
 */
#include "lock_watch.h"
#include "openmp.h"
#include "pinning.h"

#include <pthread.h>

/* Sanitizers object to a look at a lock's insides. */
#define LOOKS __attribute__((no_sanitize("thread"))) static inline bool

LOOKS mutex_is_taken(word address)
{
    const volatile pthread_mutex_t *mutex = (const pthread_mutex_t *)address;
    return mutex->__data.__lock &&
           (!current_lane || mutex->__data.__owner != PEEK(current_lane->tid));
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

/* Its value is in the low half of the first word. */
LOOKS semaphore_is_empty(word address)
{
    return (uint32_t) * (const volatile uint64_t *)address == 0;
}

#define WATCHED __builtin_expect(lock_board != NULL, 0)

/* Keeps the tap's frame on the stack, where its name says which call the program made. */
#define FRAMED(call)          \
    ({                        \
        word framed = (call); \
        __asm__ volatile(""); \
        framed;               \
    })

#define TAKE(use, would_wait)                                                                     \
    (WATCHED && (use) != USE_NONE                                                                 \
         ? FRAMED(lock_watch_take(use,                                                            \
                                  (use) == USE_SEMAPHORE ? semaphore_is_empty(a1) : (would_wait), \
                                  next, a1, a2, a3, a4))                                          \
         : FORWARD(next, 6))

/* These never give a thread a lane: an allocator that is starting takes locks too. */
#define WAIT_BODY(name, version, use, would_wait)                                       \
    {                                                                                   \
        static const struct call CALL = {#name, CALL_THREAD_WAIT};                      \
        void *next = NEXT_NAMED(#name, version);                                        \
        bool waits = would_wait;                                                        \
        if (!waits || !current_lane || openmp_is_calling(current_lane, RETURN_ADDRESS)) \
            return TAKE(use, waits);                                                    \
        struct lane *lane = tap_enter(&CALL, TAP_FRAME);                                \
        word result = TAKE(use, true);                                                  \
        if (lane)                                                                       \
            tap_leave(lane, 0, 0, NULL, NULL);                                          \
        return result;                                                                  \
    }

#define GIVE_BODY(name, version, use, wakes_all)                                               \
    {                                                                                          \
        void *next = NEXT_NAMED(#name, version);                                               \
        return WATCHED ? FRAMED(lock_watch_give(use, wakes_all, next, a1)) : FORWARD(next, 6); \
    }

#define MAKE_BODY(name, version, ...)                  \
    {                                                  \
        if (WATCHED)                                   \
            lock_watch_birth(a1, RETURN_ADDRESS);      \
        return FORWARD(NEXT_NAMED(#name, version), 6); \
    }

#define WAIT(name, use, would_wait) WORD_TAP(name, 6) WAIT_BODY(name, NULL, use, would_wait)
#define GIVE(name, use) WORD_TAP(name, 6) GIVE_BODY(name, NULL, use, false)
#define MAKE(name) WORD_TAP(name, 6) MAKE_BODY(name, NULL, )
#define TRY(name, use)                        \
    WORD_TAP(name, 6)                         \
    {                                         \
        void *next = NEXT_NAMED(#name, NULL); \
        return TAKE(use, false);              \
    }

/* Where conditions have an old layout too, each version's callers must reach that version. */
#if defined(__x86_64__)
#define VERSION(name, tag, binding, version, BODY, ...)                \
    __asm__(".symver tap_" #tag "_" #name ", " #name binding version); \
    TAP word tap_##tag##_##name(WORDS_6(word));                        \
    word tap_##tag##_##name(WORDS_6(word)) BODY(name, version, __VA_ARGS__)
#define CONDITION(name, BODY, flag)                                   \
    VERSION(name, old, "@", "GLIBC_2.2.5", BODY, USE_CONDITION, flag) \
    VERSION(name, new, "@@", "GLIBC_2.3.2", BODY, USE_CONDITION, flag)
#else
#define CONDITION(name, BODY, flag) WORD_TAP(name, 6) BODY(name, NULL, USE_CONDITION, flag)
#endif

/* clang-format off */
/*        name                               would wait, or wakes all */
CONDITION(pthread_cond_wait,      WAIT_BODY, true)
CONDITION(pthread_cond_timedwait, WAIT_BODY, true)
CONDITION(pthread_cond_signal,    GIVE_BODY, false)
CONDITION(pthread_cond_broadcast, GIVE_BODY, true)
CONDITION(pthread_cond_init,      MAKE_BODY, false)

/*   name                        uses           would wait if */
WAIT(pthread_join,               USE_NONE,      pinning_note_join())
WAIT(pthread_timedjoin_np,       USE_NONE,      true)
WAIT(pthread_barrier_wait,       USE_BARRIER,   true)
WAIT(sem_wait,                   USE_SEMAPHORE, true)
WAIT(sem_timedwait,              USE_SEMAPHORE, true)
WAIT(pthread_mutex_lock,         USE_MUTEX,     mutex_is_taken(a1))
WAIT(pthread_mutex_timedlock,    USE_MUTEX,     mutex_is_taken(a1))
WAIT(pthread_rwlock_rdlock,      USE_READING,   rwlock_has(a1, WRITER))
WAIT(pthread_rwlock_timedrdlock, USE_READING,   rwlock_has(a1, WRITER))
WAIT(pthread_rwlock_wrlock,      USE_WRITING,   rwlock_has(a1, WRITER | READERS))
WAIT(pthread_rwlock_timedwrlock, USE_WRITING,   rwlock_has(a1, WRITER | READERS))
#if __GLIBC_PREREQ(2, 31)
WAIT(pthread_cond_clockwait,     USE_CONDITION, true)
WAIT(pthread_clockjoin_np,       USE_NONE,      true)
WAIT(sem_clockwait,              USE_SEMAPHORE, true)
WAIT(pthread_mutex_clocklock,    USE_MUTEX,     mutex_is_taken(a1))
WAIT(pthread_rwlock_clockrdlock, USE_READING,   rwlock_has(a1, WRITER))
WAIT(pthread_rwlock_clockwrlock, USE_WRITING,   rwlock_has(a1, WRITER | READERS))
#endif

TRY(pthread_mutex_trylock,    USE_MUTEX)
TRY(pthread_rwlock_tryrdlock, USE_READING)
TRY(pthread_rwlock_trywrlock, USE_WRITING)

GIVE(pthread_mutex_unlock,  USE_MUTEX)
GIVE(pthread_rwlock_unlock, USE_WRITING)
GIVE(sem_post,              USE_SEMAPHORE)

MAKE(pthread_mutex_init)
MAKE(pthread_rwlock_init)
MAKE(pthread_barrier_init)
MAKE(sem_init)
