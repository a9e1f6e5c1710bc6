#include "machine/counters.h"

#include "base/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* A descriptor that must stay open is moved up here, so the program's keep their numbers. */
    HIGH_DESCRIPTOR = 700,
    /* Under the usual limit of 1,024, this leaves the program most of its descriptors. */
    MOST_DESCRIPTORS = 256,
};

/*
 * A child inherits `struct counters` but not the events' pages, and not every way to fork runs
 * handlers. This holds the id of the process that opened counters; the kernel zeroes it in a child.
 */
static pid_t *opener;

static bool note_opener(pid_t process)
{
    if (!OBSERVE(opener)) {
        pid_t *none = NULL;
        pid_t *page =
            mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED)
            return false;
        if (madvise(page, sizeof *page, MADV_WIPEONFORK) != 0 ||
            !__atomic_compare_exchange_n(&opener, &none, page, false, __ATOMIC_ACQ_REL,
                                         __ATOMIC_ACQUIRE))
            munmap(page, sizeof *page);
    }
    pid_t *page = OBSERVE(opener);
    if (page)
        POST(*page, process);
    return page != NULL;
}

static bool is_inherited(const struct counters *counters)
{
    pid_t *page = OBSERVE(opener);
    return page && PEEK(*page) != counters->process;
}

static int open_event(struct event event, int leader)
{
    struct perf_event_attr attributes = {
        .type = event.type,
        .size = sizeof attributes,
        .config = event.config,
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

/* arm64 sets `cap_user_rdpmc` whenever it was asked to, and refuses by giving no index. */
static bool allows_direct_reads(const volatile struct perf_event_mmap_page *page)
{
#if defined(__x86_64__) || defined(__aarch64__)
    return page->cap_user_rdpmc && page->index && page->pmc_width;
#else
    (void)page;
    return false;
#endif
}

/* Returns 0 or an errno. A mapping keeps its event alive, so only the leader stays open. */
static int join_group(struct counters *counters, enum counter counter, int *leader)
{
    struct event event;
    if (!event_for(counter, &event))
        return ENOENT;
    int descriptor = open_event(event, *leader);
    if (descriptor < 0)
        return errno;
    void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, descriptor, 0);
    if (*leader < 0)
        *leader = descriptor;
    else
        close(descriptor);
    if (page == MAP_FAILED)
        return ENOMEM; /* the kernel says EPERM at the limit of locked memory */
    counters->pages[counter] = page;
    counters->direct = counters->direct && allows_direct_reads(page);
    return 0;
}

/* Returns 0 or an errno. */
static int keep_leader(struct counters *counters, int leader)
{
    if (ioctl(leader, PERF_EVENT_IOC_ID, &counters->id) != 0)
        return errno;
    counters->leader = fcntl(leader, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    bool spared = counters->leader >= 0 && counters->leader < HIGH_DESCRIPTOR + MOST_DESCRIPTORS;
    return spared ? 0 : EMFILE;
}

const char *counters_open(struct counters *counters)
{
    return counters_open_with(counters, 0);
}

const char *counters_open_with(struct counters *counters, counter_set finer)
{
    *counters = (struct counters){.open = true, .process = getpid(), .leader = -1};
    counters->direct = note_opener(counters->process);
    int leader = -1;
    int error = 0;
    for (enum counter counter = 0; counter < COUNTERS && !error; counter++) {
        if (counter < FIRST_FINER_COUNTER)
            error = join_group(counters, counter, &leader);
        else if (finer >> counter & 1 && !join_group(counters, counter, &leader))
            counters->finer |= 1U << counter;
    }
    if (!error && !counters->direct)
        error = keep_leader(counters, leader);
    if (leader >= 0)
        close(leader);
    if (error)
        counters_close(counters);
    return error ? refusal(error) : NULL;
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
    if (is_inherited(counters))
        return false;
    *counts = (struct counts){0};
    if (counters->direct) {
        for (size_t i = 0; i < COUNTERS; i++)
            if (counters->pages[i] &&
                !read_page(counters->pages[i], &counts->values[i], &counts->absent_ns))
                return false;
        return true;
    }
    if (!leader_is_ours(counters)) {
        counters_close(counters);
        return false;
    }
    struct {
        uint64_t count, enabled_ns, running_ns, values[COUNTERS];
    } group = {0};
    if (syscall(SYS_read, counters->leader, &group, sizeof group) <= 0)
        return false;
    for (size_t i = 0, next = 0; i < COUNTERS; i++)
        if (counters->pages[i])
            counts->values[i] = group.values[next++];
    counts->absent_ns = group.enabled_ns - group.running_ns;
    return true;
}

void counters_close(struct counters *counters)
{
    if (!counters->open)
        return;
    for (size_t i = 0; i < COUNTERS; i++)
        if (counters->pages[i] && !is_inherited(counters))
            munmap((void *)counters->pages[i], (size_t)getpagesize());
    if (leader_is_ours(counters))
        close(counters->leader);
    *counters = (struct counters){0};
}
