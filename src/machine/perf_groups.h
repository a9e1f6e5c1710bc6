/* The perf half of an event set: its descriptors, packed into groups that are read in one call. */
#pragma once

#include "machine/event_set.h"
#include "machine/perf.h"

/* One code of one event, for one task and CPU. */
struct perf_slot {
    int descriptor; /* -1 once it is lost */
    uint64_t id;
    perf_page *page;
    size_t event;
    size_t leader, next; /* slots; `next` is 0 at the end of a group */
    unsigned size, turn; /* of the group that it leads */
    uint64_t pmu;
    pid_t task;
    int cpu;
    bool takes_turns;
    int reserve; /* of a leader until counting starts: a descriptor plus one */
    struct perf_count count;
    bool fresh; /* read by the last call */
};

/* The owner sets the first four. */
struct perf_groups {
    struct event_target target;
    pid_t process;
    struct perf_slot *slots;
    size_t capacity, count;
    unsigned turns, turn; /* `turn` is the one that runs alone, plus one */
    bool stopped;
};

/* The most slots that an event takes for one task. */
size_t perf_groups_need(const struct named_event *event);

/* Opens every code of an event for a task. Returns 0, or an errno and leaves none open. */
int perf_groups_add(struct perf_groups *groups, const struct named_event *event, size_t index,
                    enum event_mode mode, pid_t task);

/* Closes the slots from `first` on. */
void perf_groups_drop(struct perf_groups *groups, size_t first);

void perf_groups_start(struct perf_groups *groups);
void perf_groups_switch(struct perf_groups *groups, unsigned turn, bool stopped);

/* Brings each slot's count up to date. */
void perf_groups_read(struct perf_groups *groups);
