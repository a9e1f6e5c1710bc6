/* Linux perf's descriptors and pages, as a guest in another's process must handle them. */
#pragma once

#include "base/units.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

/* The bit of `config1` that asks for reads from user space. */
#if defined(__aarch64__)
#define PERF_ASK_DIRECT 2U
#else
#define PERF_ASK_DIRECT 0U
#endif

typedef const volatile struct perf_event_mmap_page perf_page;

struct perf_count {
    uint64_t value;
    nanoseconds enabled, running;
};

/* A descriptor, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attributes, pid_t task, int cpu, int leader);

/* Why hardware counters cannot be had, from that errno. */
const char *perf_refusal(int error);

/* A copy out of the program's way, or -1 with errno set. `id` tells it from a file put there. */
int perf_copy_aside(int descriptor, uint64_t *id);
bool perf_is_ours(int descriptor, uint64_t id);

/* Pages may be read only if the first is true, and only while the second is false. */
bool perf_note_opener(pid_t process);
bool perf_is_inherited(pid_t process);

/* Null if it fails. A page keeps its event alive. */
perf_page *perf_map(int descriptor);
void perf_unmap(perf_page *page);

/* Whether a running event can be read by an instruction. */
bool perf_is_direct(perf_page *page);

/*
 * False while the event is not on the hardware. Without `with_times`, both times are as of the
 * thread's last switch.
 */
bool perf_read_page(perf_page *page, bool with_times, struct perf_count *count);
