/* Locks: their names, the figures that the taps post on a process's board, and who holds them. */
#include "observer/workings.h"

#include "base/hash.h"
#include "base/shared.h"

#include <sys/mman.h>
#include <sys/stat.h>

struct resource *lock_resource(struct observer *observer, const struct process *process,
                               enum block_reason kind, uint64_t address)
{
    uint64_t identity[] = {process->serial, address, kind};
    struct resource *lock =
        journal_resource(&observer->journal, hash_bytes(identity, sizeof identity, 0));
    if (lock && !lock->row.kind) {
        lock->row.kind = kind;
        lock->row.name = code_variable(&observer->journal, &process->mappings, address);
        lock->address = address;
    }
    return lock;
}

static struct resource *resource_of(struct observer *observer, const struct process *process,
                                    uint32_t number)
{
    const struct posted_lock *entry = &process->board->locks[number % BOARD_LOCKS];
    uint32_t reason = OBSERVE(entry->reason);
    return reason_is_lock(reason) ? lock_resource(observer, process, reason, entry->address) : NULL;
}

static size_t locks_posted(const struct lock_board *board)
{
    return lesser(PEEK(board->lock_count), BOARD_LOCKS);
}

void locks_report(struct observer *observer, const struct process *process)
{
    const struct lock_board *board = process->board;
    for (size_t i = 0; board && !process->is_launcher && i < locks_posted(board); i++) {
        uint32_t number = OBSERVE(board->order[i]);
        struct resource *lock = number-- ? resource_of(observer, process, number) : NULL;
        if (!lock)
            continue;
        struct posted_lock entry = board->locks[number % BOARD_LOCKS];
        struct resource_row *row = &lock->row;
        if (!row->made)
            row->made = code_stack(&observer->journal, &process->mappings, &entry.made, 1);
        lock->is_changed |= !row->tapped || row->waits != entry.waits || row->holds != entry.holds;
        *row = (struct resource_row){row->id,
                                     row->kind,
                                     row->name,
                                     row->made,
                                     true,
                                     entry.waits,
                                     entry.wait_ns,
                                     entry.longest_wait_ns,
                                     entry.holds,
                                     entry.hold_ns,
                                     entry.longest_hold_ns};
    }
}

void locks_drop(struct observer *observer, struct process *process)
{
    locks_report(observer, process);
    if (process->board)
        munmap((void *)process->board, sizeof *process->board);
    process->board = NULL;
    process->wakes_read = 0;
}

void locks_adopt(struct observer *observer, pid_t pid, int file)
{
    struct process *process = lookup_get(&observer->processes_by_pid, (uint64_t)pid);
    struct stat status;
    if (!process || fstat(file, &status) != 0 || status.st_size != sizeof *process->board)
        return;
    locks_drop(observer, process);
    void *board = mmap(NULL, sizeof *process->board, PROT_READ, MAP_SHARED, file, 0);
    process->board = board == MAP_FAILED ? NULL : board;
}

static void collect_wakes(struct observer *observer, struct process *process)
{
    uint64_t posted = PEEK(process->board->wake_count);
    for (process->wakes_read = greater(process->wakes_read, advance(BOARD_WAKES, posted));
         process->wakes_read < posted; process->wakes_read++) {
        const struct posted_wake *wake = &process->board->wakes[process->wakes_read % BOARD_WAKES];
        if (OBSERVE(wake->turn) != process->wakes_read + 1)
            continue;
        const struct resource *lock = resource_of(observer, process, wake->lock);
        if (lock)
            *ARRAY_ADD(&observer->events) =
                (struct event){lesser(wake->time, observer->now + SECOND), EVENT_RELEASE,
                               .resource = (uint32_t)lock->row.id, .wakes_all = wake->wakes_all,
                               .stack = code_stack(&observer->journal, &process->mappings,
                                                   wake->path, lesser(wake->depth, WAKER_DEPTH))};
    }
}

void locks_collect(struct observer *observer)
{
    FOR_EACH (process, &observer->processes)
        if ((*process)->board && !(*process)->is_launcher)
            collect_wakes(observer, *process);
}

/* The observer is a few milliseconds behind, so the hold may be going on or be among the last. */
static const struct resource *posted_hold(struct observer *observer, const struct thread *thread,
                                          bool *is_certain)
{
    const struct lock_board *board = thread->process->board;
    for (size_t i = 0; i < locks_posted(board); i++) {
        uint32_t number = (PEEK(board->order[i]) + BOARD_LOCKS - 1U) % BOARD_LOCKS;
        const struct posted_lock *entry = &board->locks[number];
        if (PEEK(entry->holder) == thread->row.tid && PEEK(entry->waiters) &&
            PEEK(entry->held_since) <= observer->now)
            return resource_of(observer, thread->process, number);
    }
    uint64_t count = PEEK(board->hold_count);
    for (uint64_t turn = count; turn && count - turn < BOARD_HOLDS; turn--) {
        struct posted_hold hold = board->holds[(turn - 1) % BOARD_HOLDS];
        if (hold.holder != thread->row.tid)
            continue;
        if (hold.to < observer->now)
            return NULL;
        if (hold.from <= observer->now)
            return resource_of(observer, thread->process, hold.lock);
    }
    *is_certain = count < BOARD_HOLDS;
    return NULL;
}

/*
 * Without taps, a lock itself names its holder when a waiter is inspected. If it names none that
 * could still hold it (readers go unnamed, and it changes hands), a lone active thread must.
 * Taps see no readers that are still reading, and no mutex that only conditions wait for.
 */
static const struct resource *inferred_hold(struct observer *observer, const struct thread *thread,
                                            bool taps_are_certain)
{
    FOR_EACH (other, &observer->threads) {
        if ((*other)->is_runnable || !(*other)->wait || (*other)->process != thread->process)
            continue;
        const struct wait_row *wait = &journal_wait_at(&observer->journal, (*other)->wait)->row;
        if (!wait->resource || wait->kind > BLOCKED_RWLOCK)
            continue;
        const struct resource *lock = journal_resource_at(&observer->journal, wait->resource);
        bool is_read = wait->kind == BLOCKED_RWLOCK && !lock->owner;
        if (taps_are_certain && lock->row.tapped && !is_read)
            continue;
        const struct thread *owner = lookup_get(&observer->threads_by_tid, lock->owner);
        bool has_let_go =
            owner && owner->wait &&
            journal_wait_at(&observer->journal, owner->wait)->row.resource == lock->row.id;
        if (owner == thread || (observer->active == thread->is_active && (is_read || has_let_go)))
            return lock;
    }
    return NULL;
}

uint32_t locks_held(struct observer *observer, const struct thread *thread)
{
    bool is_certain = thread->process->board;
    const struct resource *lock = is_certain ? posted_hold(observer, thread, &is_certain) : NULL;
    if (!lock)
        lock = inferred_hold(observer, thread, is_certain);
    return lock ? (uint32_t)lock->row.id : 0;
}
