#include "lock_watch.h"

#include "machine/clock.h"
#include "machine/lock_board.h"
#include "machine/observer_link.h"
#include "machine/variables.h"
#include "recorder/enlistment.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

/* Unwinding takes a few microseconds, so a thread does it for one wake in this time at most. */
static const nanoseconds WAKER_INTERVAL = 4 * MILLISECOND;

enum {
    BIRTHPLACES = 16384
};

struct lock_board *lock_board;

/* A later lock may take an earlier one's place, which is then known by where it is waited for. */
static struct birthplace {
    uintptr_t lock, caller;
} birthplaces[BIRTHPLACES];

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    uint32_t tid;
    nanoseconds next_waker, reading_since;
    struct posted_lock *reading;
} self;

static uint32_t own_tid(void)
{
    return self.tid ? self.tid : (self.tid = (uint32_t)syscall(SYS_gettid));
}

static size_t spread(word lock)
{
    return (size_t)(lock * UINT64_C(0x9e3779b97f4a7c15) >> 40);
}

void lock_watch_birth(word lock, uintptr_t caller)
{
    struct birthplace *place = &birthplaces[spread(lock) % BIRTHPLACES];
    POST(place->caller, caller);
    POST(place->lock, lock);
}

static void introduce(struct posted_lock *entry, enum lock_use use)
{
    static const uint32_t REASONS[] = {
        [USE_MUTEX] = BLOCKED_MUTEX,         [USE_READING] = BLOCKED_RWLOCK,
        [USE_WRITING] = BLOCKED_RWLOCK,      [USE_CONDITION] = BLOCKED_CONDITION,
        [USE_SEMAPHORE] = BLOCKED_SEMAPHORE, [USE_BARRIER] = BLOCKED_BARRIER};
    const struct birthplace *place = &birthplaces[spread(entry->address) % BIRTHPLACES];
    entry->made = PEEK(place->lock) == entry->address ? PEEK(place->caller) : 0;
    PUBLISH(entry->reason, REASONS[use]);
    size_t turn = (ADD_SHARED(lock_board->lock_count, 1) - 1) % BOARD_LOCKS;
    PUBLISH(lock_board->order[turn], (uint16_t)(entry - lock_board->locks + 1));
}

/* Adds the lock unless `use` is none. Null if it is not there, or the board is full. */
static struct posted_lock *entry_of(word lock, enum lock_use use)
{
    for (size_t probe = 0; probe < BOARD_PROBES; probe++) {
        struct posted_lock *entry = &lock_board->locks[(spread(lock) + probe) % BOARD_LOCKS];
        uint64_t found = PEEK(entry->address);
        if (!found && use == USE_NONE)
            return NULL;
        if (!found && __atomic_compare_exchange_n(&entry->address, &found, lock, false,
                                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
            introduce(entry, use);
            return entry;
        }
        if (found == lock)
            return entry;
    }
    return NULL;
}

static void begin_hold(struct posted_lock *entry)
{
    if (PEEK(entry->holder) == own_tid()) {
        entry->depth++;
        return;
    }
    entry->depth = 0;
    POST(entry->held_since, clock_now());
    POST(entry->holder, own_tid());
}

static void count_hold(struct posted_lock *entry, nanoseconds from)
{
    nanoseconds to = clock_now();
    ADD_SHARED(entry->holds, 1);
    ADD_SHARED(entry->hold_ns, to - from);
    POST(entry->longest_hold_ns, greater(PEEK(entry->longest_hold_ns), to - from));
    if (PEEK(entry->waiters))
        lock_board->holds[(ADD_SHARED(lock_board->hold_count, 1) - 1) % BOARD_HOLDS] =
            (struct posted_hold){from, to, (uint32_t)(entry - lock_board->locks), own_tid()};
}

static void end_hold(struct posted_lock *entry)
{
    if (entry == self.reading) {
        count_hold(entry, self.reading_since);
        self.reading = NULL;
    } else if (PEEK(entry->holder) == own_tid() && entry->depth-- == 0) {
        count_hold(entry, entry->held_since);
        POST(entry->holder, 0);
    }
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct posted_wake *wake = argument;
    wake->path[wake->depth++] = _Unwind_GetIP(context);
    return wake->depth < WAKER_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void post_wake(const struct posted_lock *entry, bool wakes_all, nanoseconds time)
{
    if (time < self.next_waker)
        return;
    self.next_waker = time + WAKER_INTERVAL; /* first, since the unwinder may take a lock */
    int saved = errno;
    struct posted_wake wake = {0, time, (uint32_t)(entry - lock_board->locks), wakes_all};
    _Unwind_Backtrace(add_frame, &wake);
    uint64_t turn = ADD_SHARED(lock_board->wake_count, 1);
    lock_board->wakes[(turn - 1) % BOARD_WAKES] = wake;
    PUBLISH(lock_board->wakes[(turn - 1) % BOARD_WAKES].turn, turn);
    errno = saved;
}

word lock_watch_take(enum lock_use use, bool would_wait, void *next, word a1, word a2, word a3,
                     word a4)
{
    word (*take)(word, word, word, word) = (word(*)(word, word, word, word))next;
    struct posted_lock *entry = entry_of(a1, would_wait ? use : USE_NONE);
    struct posted_lock *mutex = use == USE_CONDITION ? entry_of(a2, USE_NONE) : NULL;
    if (!entry && !mutex)
        return take(a1, a2, a3, a4);
    if (mutex)
        end_hold(mutex);
    nanoseconds start = entry && would_wait ? clock_now() : 0;
    if (start)
        ADD_SHARED(entry->waiters, 1);
    word result = take(a1, a2, a3, a4);
    if (start) {
        nanoseconds time = clock_now() - start;
        ADD_SHARED(entry->waiters, UINT32_MAX);
        ADD_SHARED(entry->waits, 1);
        ADD_SHARED(entry->wait_ns, time);
        POST(entry->longest_wait_ns, greater(PEEK(entry->longest_wait_ns), time));
    }

    if (mutex) {
        begin_hold(mutex);
    } else if ((int)result == 0 && (use == USE_MUTEX || use == USE_WRITING)) {
        begin_hold(entry);
    } else if ((int)result == 0 && use == USE_READING) {
        self.reading = entry;
        self.reading_since = clock_now();
    } else if (use == USE_BARRIER && (int)result == PTHREAD_BARRIER_SERIAL_THREAD) {
        post_wake(entry, true, start); /* in glibc, that thread came last */
    }
    return result;
}

word lock_watch_give(enum lock_use use, bool wakes_all, void *next, word lock)
{
    word (*give)(word) = (word(*)(word))next;
    struct posted_lock *entry = entry_of(lock, USE_NONE);
    if (entry && (use == USE_MUTEX || use == USE_WRITING))
        end_hold(entry);
    if (!entry || !PEEK(entry->waiters))
        return give(lock);
    nanoseconds time = clock_now();
    word result = give(lock);
    post_wake(entry, wakes_all, time);
    return result;
}

static char directory[4096];
static pid_t observer;

/* Returns null if there is no observer to hand it to. */
static struct lock_board *share_board(void)
{
    struct rlimit limit; /* past it, even a file in memory raises SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof *lock_board)
        return NULL;
    int file = (int)syscall(SYS_memfd_create, "rubato-locks", MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    void *board = syscall(SYS_ftruncate, file, sizeof *lock_board) == 0
                      ? mmap(NULL, sizeof *lock_board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    int connection = board == MAP_FAILED
                         ? -1
                         : observer_ask(directory, (struct observer_request){OBSERVER_BOARD}, file);
    close(file);
    if (connection >= 0)
        close(connection);
    else if (board != MAP_FAILED)
        munmap(board, sizeof *lock_board);
    return connection >= 0 ? board : NULL;
}

/* Under Yama, only a process that is named here may see where our threads are blocked. */
static void begin(void)
{
    int saved = errno;
    struct lock_board *inherited = lock_board;
    lock_board = NULL;
    if (inherited)
        munmap(inherited, sizeof *inherited);
    self = (typeof(self)){0};
    prctl(PR_SET_PTRACER, (unsigned long)observer);
    lock_board = share_board();
    errno = saved;
}

__attribute__((constructor)) static void load(void)
{
    const char *pid = getenv(OBSERVER_VARIABLE), *output = getenv(OUTPUT_VARIABLE);
    observer = pid ? (pid_t)strtol(pid, NULL, 10) : enlistment_begin(&output);
    if (!observer || !output || strlen(output) >= sizeof directory || variable_is_on(OFF_VARIABLE))
        return;
    memcpy(directory, output, strlen(output) + 1);
    begin();
    pthread_atfork(NULL, NULL, begin);
}
