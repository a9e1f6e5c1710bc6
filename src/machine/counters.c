#include "machine/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static const uint64_t EVENTS[COUNTERS] = {
    [COUNTER_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
    [COUNTER_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
};

/* A descriptor that must stay open is moved up here, so the program's own keep their numbers. */
enum {
    HIGH_DESCRIPTOR = 700
};

static int open_event(uint64_t event, int leader)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof attributes,
        .config = event,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_kernel = 1,
        .exclude_hv = 1,
#if defined(__aarch64__)
        .config1 = 2, /* asks for access from user space */
#endif
    };
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static const char *refusal(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return "perf_event_paranoid or a container's policy forbids them";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "this machine offers none, as is usual for a virtual one";
    case ENOSYS:
        return "the kernel has no perf_event support";
    case EMFILE:
    case ENOMEM:
        return "the process has no descriptor or locked memory to spare";
    default:
        return "the kernel refused the events";
    }
}

const char *counters_open(struct counters *counters)
{
    *counters = (struct counters){.leader = -1, .direct = true};
    for (size_t i = 0; i < COUNTERS; i++) {
        int descriptor = open_event(EVENTS[i], counters->leader);
        void *page = descriptor < 0
                         ? MAP_FAILED
                         : mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, descriptor, 0);
        int error = errno;
        if (i == 0 && descriptor >= 0) {
            counters->leader = fcntl(descriptor, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
            error = counters->leader < 0 ? EMFILE : error;
            ioctl(descriptor, PERF_EVENT_IOC_ID, &counters->id);
        }
        if (descriptor >= 0)
            close(descriptor); /* the mapping keeps the event alive */
        counters->pages[i] = page == MAP_FAILED ? NULL : page;
        if (page == MAP_FAILED || counters->leader < 0) {
            counters->open = true;
            counters_close(counters);
            return refusal(error);
        }
        counters->direct &= counters->pages[i]->cap_user_rdpmc;
    }
    if (counters->direct) {
        close(counters->leader);
        counters->leader = -1;
    }
    counters->open = true;
    return NULL;
}

static uint64_t read_register(uint32_t number)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdpmc((int)number);
#elif defined(__aarch64__)
    enum {
        CYCLE_COUNTER = 31
    };
    uint64_t value = 0;
#define READ(n)                                                       \
    case n:                                                           \
        __asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(value)); \
        break;
    switch (number) {
        /* clang-format off */
        READ(0) READ(1) READ(2) READ(3) READ(4) READ(5) READ(6) READ(7) READ(8) READ(9) READ(10)
        READ(11) READ(12) READ(13) READ(14) READ(15) READ(16) READ(17) READ(18) READ(19) READ(20)
        READ(21) READ(22) READ(23) READ(24) READ(25) READ(26) READ(27) READ(28) READ(29) READ(30)
            /* clang-format on */
            case CYCLE_COUNTER : __asm__ volatile("mrs %0, pmccntr_el0"
                                                  : "=r"(value));
    }
#undef READ
    return value;
#else
    return number;
#endif
}

/* The protocol of linux/perf_event.h: retry until the kernel has left the page alone. */
static bool read_page(const volatile struct perf_event_mmap_page *page, uint64_t *value,
                      uint64_t *absent_ns)
{
    uint32_t version;
    do {
        version = page->lock;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        uint32_t index = page->index;
        if (!index || !page->cap_user_rdpmc)
            return false;
        unsigned unused = 64U - page->pmc_width;
        int64_t count = (int64_t)(read_register(index - 1) << unused) >> unused;
        *value = (uint64_t)page->offset + (uint64_t)count;
        *absent_ns = page->time_enabled - page->time_running;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    } while (page->lock != version);
    return true;
}

static bool leader_is_ours(const struct counters *counters)
{
    uint64_t id = 0;
    return counters->leader >= 0 && ioctl(counters->leader, PERF_EVENT_IOC_ID, &id) == 0 &&
           id == counters->id;
}

bool counters_read(struct counters *counters, struct counts *counts)
{
    if (counters->direct) {
        for (size_t i = 0; i < COUNTERS; i++)
            if (!read_page(counters->pages[i], &counts->values[i], &counts->absent_ns))
                return false;
        return true;
    }
    struct {
        uint64_t count, enabled_ns, running_ns, values[COUNTERS];
    } group;
    if (!leader_is_ours(counters) ||
        syscall(SYS_read, counters->leader, &group, sizeof group) != sizeof group)
        return false;
    for (size_t i = 0; i < COUNTERS; i++)
        counts->values[i] = group.values[i];
    counts->absent_ns = group.enabled_ns - group.running_ns;
    return true;
}

void counters_close(struct counters *counters)
{
    if (!counters->open)
        return;
    for (size_t i = 0; i < COUNTERS; i++)
        if (counters->pages[i])
            munmap((void *)counters->pages[i], (size_t)getpagesize());
    if (leader_is_ours(counters))
        close(counters->leader);
    *counters = (struct counters){0};
}
