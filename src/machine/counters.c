#include "machine/counters.h"

#include "machine/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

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
        .config1 = PERF_ASK_DIRECT,
    };
    return perf_open(&attributes, 0, -1, leader);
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
    perf_page *page = perf_map(descriptor);
    if (*leader < 0)
        *leader = descriptor;
    else
        close(descriptor);
    if (!page)
        return ENOMEM; /* the kernel says EPERM at the limit of locked memory */
    counters->pages[counter] = page;
    counters->direct = counters->direct && perf_is_direct(page);
    return 0;
}

const char *counters_open(struct counters *counters)
{
    return counters_open_with(counters, 0);
}

const char *counters_open_with(struct counters *counters, counter_set finer)
{
    *counters = (struct counters){.open = true, .process = getpid(), .leader = -1};
    counters->direct = perf_note_opener(counters->process);
    int leader = -1;
    int error = 0;
    for (enum counter counter = 0; counter < COUNTERS && !error; counter++) {
        if (counter < FIRST_FINER_COUNTER)
            error = join_group(counters, counter, &leader);
        else if (finer >> counter & 1 && !join_group(counters, counter, &leader))
            counters->finer |= 1U << counter;
    }
    if (!error && !counters->direct) {
        counters->leader = perf_copy_aside(leader, &counters->id);
        error = counters->leader < 0 ? errno : 0;
    }
    if (leader >= 0)
        close(leader);
    if (error)
        counters_close(counters);
    return error ? perf_refusal(error) : NULL;
}

bool counters_read(struct counters *counters, struct counts *counts)
{
    if (perf_is_inherited(counters->process))
        return false;
    *counts = (struct counts){0};
    if (counters->direct) {
        for (size_t i = 0; i < COUNTERS; i++) {
            struct perf_count count;
            if (!counters->pages[i])
                continue;
            if (!perf_read_page(counters->pages[i], false, &count))
                return false;
            counts->values[i] = count.value;
            counts->absent_ns = count.enabled - count.running;
        }
        return true;
    }
    if (!perf_is_ours(counters->leader, counters->id)) {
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
        if (counters->pages[i] && !perf_is_inherited(counters->process))
            perf_unmap(counters->pages[i]);
    if (perf_is_ours(counters->leader, counters->id))
        close(counters->leader);
    *counters = (struct counters){0};
}
