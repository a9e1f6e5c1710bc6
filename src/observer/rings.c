/*
 * perf's records of the observed threads: switches, stack samples, mappings, births and deaths.
 * Events that children inherit must be bound to a CPU, so there is a ring for each.
 */
#include "observer/workings.h"

#include "base/memory.h"
#include "base/shared.h"
#include "machine/file.h"
#include "machine/perf.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

/* Of CPU time. It divides no round period, so it does not fall into step with the program. */
static const nanoseconds SAMPLE_PERIOD = 4003 * MICROSECOND;

enum {
    STACK_BYTES = 12 << 10,
    LARGEST_RING = 2 << 20,
    SMALLEST_RING = 64 << 10,
    ALL_RINGS = 32 << 20,
};

/* A sample has its registers in the order of their numbers. */
#if defined(__aarch64__)
#define REGISTERS                                                                         \
    (1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP | \
     1ULL << PERF_REG_ARM64_PC)
#define SNAPSHOT(registers)                                            \
    {                                                                  \
        (registers)[3], (registers)[2], (registers)[0], (registers)[1] \
    }
#else
#define REGISTERS (1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP)
#define SNAPSHOT(registers)                            \
    {                                                  \
        (registers)[2], (registers)[1], (registers)[0] \
    }
#endif

struct ring {
    int descriptor; /* of the event that the others on its CPU write through */
    struct perf_event_mmap_page *page;
    uint64_t collected;
    void *wrapped; /* a copy of the record that ran over the end */
};

struct rings {
    size_t count, size;
    struct ring of_cpu[];
};

/* Begins a sample, and ends every other record. */
struct origin {
    uint32_t pid, tid;
    uint64_t time;
};

static bool refuse(struct error *error, pid_t tid)
{
    int failure = errno;
    char level[16] = "";
    file_read("/proc/sys/kernel/perf_event_paranoid", level, sizeof level);
    errno = failure;
    if (failure == EMFILE)
        return error_set(error,
                         "cannot follow thread %d: it takes a descriptor for each thread and "
                         "CPU; raise `ulimit -Hn`",
                         tid);
    if (failure == EACCES && strtol(level, NULL, 10) > 2)
        return error_set(error,
                         "the kernel refuses perf events, since kernel.perf_event_paranoid is "
                         "%ld; ask for `sysctl kernel.perf_event_paranoid=2`",
                         strtol(level, NULL, 10));
    if (failure == EACCES)
        return error_set(error,
                         "the kernel refuses perf events for %d: a process that is setuid, or "
                         "has changed its user, can only be observed by root",
                         tid);
    return error_set(error,
                     "the kernel refuses perf events (%m); it must be Linux 4.17 or later with "
                     "perf, and a container must allow perf_event_open, as Docker does with "
                     "--cap-add PERFMON");
}

static bool map_ring(struct rings *rings, struct ring *ring, int descriptor, struct error *error)
{
    void *memory;
    while ((memory = mmap(NULL, (size_t)getpagesize() + rings->size, PROT_READ | PROT_WRITE,
                          MAP_SHARED, descriptor, 0)) == MAP_FAILED &&
           rings->size > SMALLEST_RING)
        rings->size /= 2;
    if (memory == MAP_FAILED)
        return error_set(error,
                         "cannot lock memory for perf's records (%m); end other profilers of "
                         "yours, or raise `ulimit -l` or kernel.perf_event_mlock_kb");
    *ring = (struct ring){descriptor, memory};
    return true;
}

/* An ordinary user may lock 512 kB for each CPU, and their `ulimit -l` on top. */
static struct rings *make_rings(void)
{
    size_t count = (size_t)get_nprocs_conf();
    struct rings *rings = memory_zeroed(1, sizeof *rings + count * sizeof(struct ring));
    rings->count = count;
    for (rings->size = LARGEST_RING; rings->size > SMALLEST_RING; rings->size /= 2)
        if (rings->size * count <= (rings->size > 512 << 10 ? 4 << 20 : ALL_RINGS))
            break;
    return rings;
}

bool rings_follow(struct observer *observer, pid_t tid, struct error *error)
{
    static const struct perf_event_attr ATTRIBUTES = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof ATTRIBUTES,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SAMPLE_PERIOD,
        .sample_type =
            PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = REGISTERS,
        .sample_stack_user = STACK_BYTES,
        .inherit = 1,
        .exclude_hv = 1,
        .mmap = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .context_switch = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = UINT32_MAX};
    struct rings *rings = observer->rings = observer->rings ? observer->rings : make_rings();
    struct perf_event_attr attributes = ATTRIBUTES;
    for (size_t cpu = 0; cpu < rings->count; cpu++) {
        struct ring *ring = &rings->of_cpu[cpu];
        int descriptor = perf_open(&attributes, tid, (int)cpu, -1);
        if (descriptor < 0 && errno == EACCES && !attributes.exclude_kernel) {
            attributes.exclude_kernel = 1; /* the next sample then stands for the time in there */
            descriptor = perf_open(&attributes, tid, (int)cpu, -1);
        }
        if (descriptor < 0 && (errno == ENODEV || errno == ESRCH)) /* offline, or it has ended */
            continue;
        if (descriptor < 0 ||
            (ring->page && ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0))
            return refuse(error, tid);
        if (!ring->page && !map_ring(rings, ring, descriptor, error))
            return false;
    }
    return true;
}

static const struct origin *origin_of(const struct perf_event_header *header)
{
    return header->type == PERF_RECORD_SAMPLE
               ? (const struct origin *)(header + 1)
               : (const struct origin *)((const char *)header + header->size) - 1;
}

static void collect(struct observer *observer, struct ring *ring, nanoseconds horizon)
{
    const char *data = (const char *)ring->page + ring->page->data_offset;
    uint64_t size = ring->page->data_size, head = OBSERVE(ring->page->data_head);
    while (ring->collected < head) {
        uint64_t at = ring->collected & (size - 1);
        const struct perf_event_header *header = (const void *)(data + at);
        if (at + header->size > size) {
            char *copy = ring->wrapped = memory_resize(ring->wrapped, header->size, 1);
            memcpy(mempcpy(copy, header, size - at), data, at + header->size - size);
            header = ring->wrapped;
        }
        if (origin_of(header)->time > horizon)
            return;
        *ARRAY_ADD(&observer->events) =
            (struct event){origin_of(header)->time, EVENT_PERF, .record = header};
        ring->collected += header->size;
    }
}

void rings_collect(struct observer *observer, nanoseconds horizon)
{
    for (size_t cpu = 0; observer->rings && cpu < observer->rings->count; cpu++)
        if (observer->rings->of_cpu[cpu].page)
            collect(observer, &observer->rings->of_cpu[cpu], horizon);
}

void rings_release(struct observer *observer)
{
    for (size_t cpu = 0; observer->rings && cpu < observer->rings->count; cpu++) {
        struct ring *ring = &observer->rings->of_cpu[cpu];
        if (ring->page)
            PUBLISH(ring->page->data_tail, ring->collected);
    }
}

static void take_sample(struct observer *observer, struct thread *thread, const uint64_t *words)
{
    if (*words++ != PERF_SAMPLE_REGS_ABI_64) {
        account_sample(observer, thread, (struct unwound){0});
        return;
    }
    struct snapshot snapshot = SNAPSHOT(words);
    words += __builtin_popcountll(REGISTERS);
    uint64_t room = *words++;
    snapshot.bytes = (const uint8_t *)words;
    snapshot.size = room ? words[room / sizeof *words] : 0;
    account_sample(observer, thread,
                   thread->process->is_launcher
                       ? (struct unwound){0}
                       : code_unwind(&observer->journal, &thread->process->mappings, &snapshot));
}

void rings_interpret(struct observer *observer, const void *record)
{
    const struct perf_event_header *header = record;
    const struct origin *origin = origin_of(header);
    const uint32_t *ids = (const uint32_t *)(header + 1);
    const uint64_t *words = (const uint64_t *)(header + 1);
    struct thread *thread = lookup_get(&observer->threads_by_tid, origin->tid);
    if (!thread && header->type == PERF_RECORD_SAMPLE && origin->tid && origin->tid != UINT32_MAX &&
        observer->figures.lost) /* with its birth */
        thread = population_thread(observer, (pid_t)origin->pid, (pid_t)origin->tid);

    if (header->type == PERF_RECORD_LOST) {
        observer->figures.lost += words[1];
    } else if (header->type == PERF_RECORD_FORK) {
        population_fork(observer, (pid_t)ids[1], (pid_t)ids[3], (pid_t)ids[0], (pid_t)ids[2]);
    } else if (header->type == PERF_RECORD_COMM) {
        bool by_exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;
        thread = by_exec ? population_thread(observer, (pid_t)ids[0], (pid_t)ids[1])
                         : lookup_get(&observer->threads_by_tid, ids[1]);
        if (thread)
            population_rename(observer, thread, (const char *)(ids + 2), by_exec);
    } else if (!thread) {
        return;
    } else if (header->type == PERF_RECORD_SWITCH && header->misc & PERF_RECORD_MISC_SWITCH_OUT) {
        account_switch_out(observer, thread, header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    } else if (header->type == PERF_RECORD_SWITCH) {
        account_switch_in(observer, thread);
    } else if (header->type == PERF_RECORD_SAMPLE) {
        take_sample(observer, thread, (const uint64_t *)(origin + 1));
    } else if (header->type == PERF_RECORD_MMAP) {
        code_map(&observer->code, &thread->process->mappings,
                 (struct mapping){words[1], words[1] + words[2], words[3]},
                 (const char *)(words + 4));
    } else if (header->type == PERF_RECORD_EXIT) {
        population_exit(observer, thread);
    }
}
