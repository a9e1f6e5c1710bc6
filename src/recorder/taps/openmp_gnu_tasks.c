#include "openmp_gnu_tasks.h"

#include "openmp.h"

#include <alloca.h>
#include <string.h>

/* From the runtime's ABI: the flags of a task, and the kinds in a `depend` object. */
enum {
    IS_FINAL = 1 << 1,
    HAS_DEPENDENCES = 1 << 3,
    COUNTS_UP = 1 << 8,
    IS_DEFERRED_LOOP = 1 << 10,
    HAS_NO_GROUP = 1 << 11,
    HAS_REDUCTION = 1 << 12,
    DETACHES = 1 << 13,

    OBJECT_IN = 1,
    OBJECT_MUTEXINOUTSET = 4,
    OBJECT_INOUTSET = 5,
};

typedef void body_function(void *data);
typedef void copy_function(void *to, void *from);

/* Of the loop that the calling thread takes chunks of. */
static __thread word increment_now __attribute__((tls_model("initial-exec")));

struct gnu_team {
    word reductions;
    body_function *body;
    void *data;
    uint64_t key;
    word increment;
};

static void run_share(void *argument)
{
    const struct gnu_team *team = argument;
    struct task_log *log = task_log();
    word outer = increment_now;
    increment_now = team->increment;
    if (log)
        task_start(log, (struct step){STEP_START_SHARE, team->key});
    team->body(team->data);
    if (log)
        task_end(log, (struct step){STEP_END}, NULL);
    increment_now = outer;
}

word gnu_follow_region(struct held_call *call, uintptr_t body, enum region_form form)
{
    if (form == REGION_OLD)
        return gnu_follow_nothing(call, CAVEAT_OLD_REGION);
    struct task_log *log = call->log;
    struct gnu_team team = {form == REGION_REDUCES ? *(word *)call->a[2] : 0,
                            (body_function *)call->a[1], (void *)call->a[2], task_new_key(log),
                            form == REGION_LOOP ? call->a[6] : 1};
    TASK_STEP(log, OPEN_TEAM, team.key, task_site_at(log, &OPENMP_PARALLEL, body + 1));
    call->a[1] = (word)run_share;
    call->a[2] = (word)&team;
    word result = held_forward(call);
    task_pause(log);
    TASK_STEP(log, CLOSE_TEAM, team.key);
    return result;
}

/* Goes in front of a task's data, which the runtime copies with it. */
struct label {
    word bounds[2], reductions; /* where the runtime expects those of a taskloop */
    body_function *body;
    uint64_t key;
    uint32_t offset; /* of the data */
    bool is_loop, counts_up;
    copy_function *copy;
    void *original;
};

static void copy_task(void *to, void *from)
{
    const struct label *label = memcpy(to, from, sizeof *label);
    label->copy((char *)to + label->offset, label->original);
}

static void run_task(void *argument)
{
    const struct label *label = argument;
    void *data = (char *)argument + label->offset;
    struct task_log *log = task_log();
    struct step start = {STEP_START, label->key};
    if (label->is_loop) {
        memcpy(data, label->bounds, sizeof label->bounds);
        start.kind = STEP_START_PART;
        start.amount = label->bounds[label->counts_up] - label->bounds[!label->counts_up];
    }
    if (log)
        task_start(log, start);
    label->body(data);
    if (log)
        task_end(log, (struct step){STEP_END}, OPENMP_TASK.name);
}

/* All calls that make tasks start with the body, its data, its copier, a size and an alignment. */
static word forward_labelled(struct held_call *call, struct label label)
{
    word *a = call->a;
    size_t size = a[4], alignment = greater(a[5], _Alignof(struct label));
    label.body = (body_function *)a[1];
    label.original = (void *)a[2];
    label.copy = (copy_function *)a[3];
    label.offset = (uint32_t)((sizeof label + alignment - 1) & -alignment);

    /* Data that needs no copier is a few scalars, which the caller has on its stack too. */
    size_t copied = label.copy ? 0 : size;
    char *room = alloca(label.offset + copied + alignment);
    room += -(uintptr_t)room & (alignment - 1);
    memcpy(room, &label, sizeof label);
    if (copied)
        memcpy(room + label.offset, label.original, copied);
    a[1] = (word)run_task;
    a[2] = (word)room;
    a[3] = label.copy ? (word)copy_task : 0;
    a[4] = label.offset + size;
    a[5] = alignment;
    return held_forward(call);
}

static enum dependence kind_in_object(word kind)
{
    return kind == OBJECT_IN              ? DEPEND_READ
           : kind == OBJECT_MUTEXINOUTSET ? DEPEND_EXCLUSIVE_SET
           : kind == OBJECT_INOUTSET      ? DEPEND_SET
                                          : DEPEND_WRITE;
}

/* Counts come first: of all and of writes, or after a 0 also of exclusive sets and of reads. */
static void write_dependences(struct task_log *log, const word *list)
{
    bool is_plain = list[0];
    word count = list[!is_plain], writes = list[1 + !is_plain];
    word sets = is_plain ? writes : writes + list[3], reads = is_plain ? count : sets + list[4];
    const word *addresses = list + (is_plain ? 2 : 5);
    for (word i = 0; i < count; i++) {
        const word *object = (const word *)addresses[i];
        enum dependence kind = i < writes  ? DEPEND_WRITE
                               : i < sets  ? DEPEND_EXCLUSIVE_SET
                               : i < reads ? DEPEND_READ
                                           : kind_in_object(object[1]);
        TASK_STEP(log, DEPEND, i < reads ? addresses[i] : object[0], .amount = kind);
    }
}

static uint64_t spawn(struct task_log *log, uintptr_t body, word flags, bool is_deferred)
{
    uint64_t key = task_new_key(log);
    TASK_STEP(log, SPAWN, key, task_site_at(log, &OPENMP_TASK, body + 1),
              SPAWN_CHILD | (is_deferred ? 0 : SPAWN_UNDEFERRED) |
                  (flags & IS_FINAL ? SPAWN_FINAL : 0));
    return key;
}

word gnu_follow_task(struct held_call *call, uintptr_t body)
{
    struct task_log *log = call->log;
    word flags = call->a[7];
    if (flags & DETACHES) /* the runtime writes into such a task's data */
        return gnu_follow_nothing(call, CAVEAT_DETACH);
    task_pause(log);
    uint64_t key = spawn(log, body, flags, (uint8_t)call->a[6]);
    if (flags & HAS_DEPENDENCES)
        write_dependences(log, (const word *)call->a[8]);
    word result = forward_labelled(call, (struct label){.key = key});
    task_resume(log);
    return result;
}

/* `length` is the distance between its bounds, or 0 if it is empty. */
static word follow_taskloop(struct held_call *call, uintptr_t body, word length)
{
    struct task_log *log = call->log;
    word flags = call->a[6];
    if (!length)
        return held_forward(call);
    task_pause(log);
    if (!(flags & HAS_NO_GROUP))
        TASK_STEP(log, OPEN_SCOPE);
    if (!call->a[7])
        task_caveat(CAVEAT_PARTITIONED);
    struct label label = {.reductions = flags & HAS_REDUCTION ? ((word *)call->a[2])[2] : 0,
                          .key = spawn(log, body, flags, flags & IS_DEFERRED_LOOP),
                          .is_loop = true,
                          .counts_up = call->a[9] + length == call->a[10]};
    TASK_STEP(log, REPEAT, .amount = length);
    word result = forward_labelled(call, label);
    task_resume(log);
    if (!(flags & HAS_NO_GROUP))
        TASK_STEP(log, CLOSE_SCOPE);
    return result;
}

word gnu_follow_taskloop(struct held_call *call, uintptr_t body)
{
    bool up = (intptr_t)call->a[11] > 0;
    word low = call->a[up ? 9 : 10], high = call->a[up ? 10 : 9];
    return follow_taskloop(call, body, (intptr_t)low < (intptr_t)high ? high - low : 0);
}

word gnu_follow_unsigned_taskloop(struct held_call *call, uintptr_t body)
{
    bool up = call->a[6] & COUNTS_UP;
    return follow_taskloop(call, body, advance(call->a[up ? 9 : 10], call->a[up ? 10 : 9]));
}

word gnu_follow_chunk(struct held_call *call, size_t increment, size_t bounds)
{
    const word *from = (word *)call->a[bounds], *to = (word *)call->a[bounds + 1];
    if (!from) /* a static loop that only registers its reductions */
        return held_forward(call);
    if (increment)
        increment_now = call->a[increment];
    task_pause(call->log);
    word result = held_forward(call);
    task_resume(call->log);
    TASK_STEP(call->log, CHUNK,
              .amount = (uint8_t)result ? iterations_in(*to - *from, increment_now) : 0);
    return result;
}

word gnu_follow_section(struct held_call *call, unsigned unused)
{
    (void)unused;
    word section = held_forward(call);
    TASK_MARK(call->log, CHUNK, .amount = (uint32_t)section != 0);
    return section;
}

word gnu_follow_single(struct held_call *call, unsigned unused)
{
    (void)unused;
    word is_chosen = held_forward(call);
    if ((uint8_t)is_chosen)
        TASK_MARK(call->log, ALONE);
    return is_chosen;
}

/* `copyprivate` is a barrier, which the chosen thread reaches at its end and the others at once. */
word gnu_follow_copy(struct held_call *call, unsigned starts)
{
    task_pause(call->log);
    TASK_STEP(call->log, ARRIVE);
    word data = held_forward(call);
    task_resume(call->log);
    task_write(call->log, &(struct step){starts && !data ? STEP_ALONE : STEP_LEAVE});
    return data;
}

word gnu_follow_taskgroup(struct held_call *call, unsigned unused)
{
    (void)unused;
    TASK_STEP(call->log, OPEN_SCOPE);
    return held_forward(call);
}

word gnu_follow_dependence(struct held_call *call, unsigned unused)
{
    (void)unused;
    struct task_log *log = call->log;
    uint64_t key = task_new_key(log);
    task_pause(log);
    TASK_STEP(log, SPAWN, key, .amount = SPAWN_UNDEFERRED | SPAWN_EMPTY);
    write_dependences(log, (const word *)call->a[1]);
    word result = held_forward(call);
    task_resume(log);
    TASK_STEP(log, START, key);
    TASK_STEP(log, END);
    return result;
}

word gnu_follow_lock(struct held_call *call, unsigned caveat)
{
    task_pause(call->log);
    word result = gnu_follow_nothing(call, caveat);
    task_resume(call->log);
    return result;
}

word gnu_follow_nothing(struct held_call *call, unsigned caveat)
{
    TASK_STEP(call->log, CAVEAT, .amount = caveat);
    return held_forward(call);
}
