/* Reports who wakes the threads of the observed processes. All other wake-ups end here. */
#include "wakers.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* The kernel lends its readers of memory only to programs under a licence that suits the GPL. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Only the fields that are read. The loader finds where this kernel has them. */
#pragma clang diagnostic ignored "-Wunknown-attributes" /* the linter compiles for the host */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
    unsigned int inum;
};
struct pid_namespace {
    struct ns_common ns;
};
struct upid {
    int nr;
    struct pid_namespace *ns;
};
struct pid {
    unsigned int level;
    struct upid numbers[1];
};
struct task_struct {
    unsigned int flags;
    struct task_struct *group_leader;
    struct pid *thread_pid;
};
#pragma clang attribute pop

/* Places in the kernel's saved user registers. */
enum {
#if defined(HOST_aarch64)
    FP = 29,
    LINK = 30,
    SP = 31,
    PC = 32,
    REGISTERS = 33,
#else
    FP = 4,
    LINK = 0,
    PC = 16,
    SP = 19,
    REGISTERS = 20,
#endif
};

enum {
    PF_KTHREAD = 0x00200000,
    NAMESPACE_DEPTH = 8,
    STACK_INTERVAL_NS = 4000000, /* on each CPU */
};

struct wakers_settings settings;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 8192);
    __type(key, __u32);
    __type(value, __u8);
} processes SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} next_stack SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 2 << 20);
} wakes SEC(".maps");

/* A task's id as the observer sees it, which in a container is not the kernel's own; or 0. */
static __always_inline __u32 id_of(struct task_struct *task)
{
    struct pid *pid = task->thread_pid;
    for (unsigned level = 0; level < NAMESPACE_DEPTH && level <= pid->level; level++) {
        struct upid number;
        if (bpf_core_read(&number, sizeof number, (struct upid *)pid->numbers + level))
            return 0;
        struct pid_namespace *space = number.ns;
        if (BPF_CORE_READ(space, ns.inum) == settings.pid_namespace)
            return (__u32)number.nr;
    }
    return 0;
}

static __always_inline int is_observed(struct task_struct *task)
{
    __u32 process = id_of(task->group_leader);
    return bpf_map_lookup_elem(&processes, &process) != 0;
}

static __always_inline int send_with_stack(const struct wake_record *wake,
                                           struct task_struct *waker)
{
    __u32 first = 0;
    __u64 *due = bpf_map_lookup_elem(&next_stack, &first);
    if (!due || wake->time < *due)
        return 0;
    struct wake_with_stack *record = bpf_ringbuf_reserve(&wakes, sizeof *record, 0);
    if (!record)
        return 0;
    *due = wake->time + STACK_INTERVAL_NS;
    __u64 registers[REGISTERS];
    bpf_probe_read_kernel(registers, sizeof registers, (void *)bpf_task_pt_regs(waker));
    record->wake = *wake;
    record->pc = registers[PC];
    record->sp = registers[SP];
    record->fp = registers[FP];
    record->link = registers[LINK];
    record->size = 0;
    for (int at = 0; at < (int)sizeof record->stack; at += WAKER_STACK_PIECE) {
        if (bpf_probe_read_user(record->stack + at, WAKER_STACK_PIECE, (void *)registers[SP] + at))
            break;
        record->size += WAKER_STACK_PIECE;
    }
    bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
    return 1;
}

int on_waking(__u64 *arguments);

SEC("tp_btf/sched_waking")
int on_waking(__u64 *arguments)
{
    struct task_struct *woken = (struct task_struct *)arguments[0];
    if (!is_observed(woken))
        return 0;
    struct task_struct *waker = bpf_get_current_task_btf();
    struct wake_record wake = {bpf_ktime_get_ns(), id_of(woken), 0, WAKER_FOREIGN};
    if (is_observed(waker)) {
        wake.kind = WAKER_OURS;
        wake.waker = id_of(waker);
        if (send_with_stack(&wake, waker))
            return 0;
    } else if (waker->flags & PF_KTHREAD) {
        wake.kind = WAKER_KERNEL;
        bpf_get_current_comm(wake.name, sizeof wake.name);
    }
    if (bpf_ringbuf_output(&wakes, &wake, sizeof wake, BPF_RB_NO_WAKEUP))
        __sync_fetch_and_add(&settings.lost, 1);
    return 0;
}
