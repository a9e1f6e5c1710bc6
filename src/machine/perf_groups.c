#include "machine/perf_groups.h"

#include "machine/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    MOST_IN_GROUP = 32
};

static bool is_per_cpu(struct event_target target)
{
    return target.scope == SCOPE_CPU || target.on_one_cpu;
}

size_t perf_groups_need(const struct named_event *event)
{
    return event->code_count * (event->kind == EVENT_UNCORE ? (size_t)CPU_COUNT(&event->cpus) : 1);
}

static bool is_read_directly(const struct perf_groups *groups, bool is_core)
{
    struct event_target target = groups->target;
    return is_core && target.scope == SCOPE_THREAD && !target.task && !target.on_one_cpu;
}

static struct perf_event_attr attributes_of(const struct perf_groups *groups,
                                            const struct perf_slot *slot, struct event_code code,
                                            enum event_mode mode)
{
    return (struct perf_event_attr){
        .type = code.type,
        .size = sizeof(struct perf_event_attr),
        .config = code.config[0],
        .config1 =
            code.config[1] | (is_read_directly(groups, slot->takes_turns) ? PERF_ASK_DIRECT : 0),
        .config2 = code.config[2],
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = groups->target.scope == SCOPE_PROCESS && slot->task >= 0,
        .exclude_user = mode == MODE_KERNEL,
        .exclude_kernel = mode == MODE_USER,
        .exclude_hv = mode == MODE_USER || mode == MODE_KERNEL,
    };
}

/*
 * The kernel checks that a group fits an empty PMU. If it fills one of which the watchdog holds a
 * counter, it never runs. So a stand-in takes that place while the group is built.
 */
static void reserve_for_watchdog(struct perf_slot *leader, struct perf_event_attr attributes)
{
    char text[8];
    if (!file_read_sys("/proc/sys/kernel/nmi_watchdog", text, sizeof text) || *text == '0')
        return;
    attributes.type = PERF_TYPE_HARDWARE;
    attributes.config = leader->pmu << 32 | PERF_COUNT_HW_CPU_CYCLES;
    attributes.config1 = attributes.config2 = 0;
    leader->reserve = perf_open(&attributes, leader->task, leader->cpu, leader->descriptor) + 1;
}

/* Joins the first group that has room, or starts one. Returns a descriptor, or -1. */
static int join(struct perf_groups *groups, struct perf_slot *slot,
                struct perf_event_attr attributes)
{
    for (size_t i = 0; i < groups->count; i++) {
        struct perf_slot *leader = &groups->slots[i];
        if (leader->leader != i || leader->takes_turns != slot->takes_turns ||
            leader->pmu != slot->pmu || leader->task != slot->task || leader->cpu != slot->cpu)
            continue;
        int descriptor = leader->size < MOST_IN_GROUP
                             ? perf_open(&attributes, slot->task, slot->cpu, leader->descriptor)
                             : -1;
        if (descriptor >= 0) {
            slot->leader = i;
            return descriptor;
        }
        slot->turn++;
    }
    slot->leader = groups->count;
    attributes.disabled = 1;
    /* Without this, arm64 overlooks a disabled leader when it checks that a group fits. */
    attributes.enable_on_exec = 1;
    return perf_open(&attributes, slot->task, slot->cpu, -1);
}

static int add_slot(struct perf_groups *groups, struct perf_slot slot, struct event_code code,
                    enum event_mode mode)
{
    if (groups->count == groups->capacity)
        return ENOMEM;
    struct perf_event_attr attributes = attributes_of(groups, &slot, code, mode);
    slot.descriptor = join(groups, &slot, attributes);
    if (slot.descriptor < 0)
        return errno;
    if (groups->target.guest) {
        int low = slot.descriptor;
        slot.descriptor = perf_copy_aside(low, &slot.id);
        close(low);
        if (slot.descriptor < 0)
            return EMFILE;
    }
    size_t own = groups->count++;
    groups->slots[own] = slot;
    groups->slots[slot.leader].size++;
    if (slot.leader == own && slot.takes_turns)
        reserve_for_watchdog(&groups->slots[own], attributes);
    return 0;
}

/* Events can share a group only if this is the same. */
static uint64_t pmu_of(const struct named_event *event, struct event_code code)
{
    if (event->kind != EVENT_CORE)
        return code.type;
    if (event->code_count == 1)
        return 0;
    bool is_generic = code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE;
    return is_generic ? code.config[0] >> 32 : code.type;
}

static long socket_of(int cpu)
{
    char path[96];
    char text[16];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
    file_read_sys(path, text, sizeof text);
    return strtol(text, NULL, 10);
}

static int add_code(struct perf_groups *groups, const struct named_event *event,
                    struct perf_slot slot, struct event_code code, enum event_mode mode)
{
    slot.pmu = pmu_of(event, code);
    if (event->kind != EVENT_UNCORE)
        return add_slot(groups, slot, code, mode);
    int chosen = slot.cpu;
    size_t first = groups->count;
    int error = 0;
    for (slot.cpu = 0; slot.cpu < CPU_SETSIZE && !error; slot.cpu++)
        if (CPU_ISSET((size_t)slot.cpu, &event->cpus) &&
            (chosen < 0 || socket_of(slot.cpu) == socket_of(chosen)))
            error = add_slot(groups, slot, code, mode);
    return error || groups->count > first ? error : ENODEV;
}

int perf_groups_add(struct perf_groups *groups, const struct named_event *event, size_t index,
                    enum event_mode mode, pid_t task)
{
    struct perf_slot slot = {
        .event = index,
        .task = event->kind == EVENT_UNCORE || groups->target.scope == SCOPE_CPU ? -1 : task,
        .cpu = is_per_cpu(groups->target) ? groups->target.cpu : -1,
        .takes_turns = event->kind == EVENT_CORE,
    };
    size_t first = groups->count;
    int error = ENOENT;
    for (size_t i = 0; i < event->code_count; i++) {
        error = add_code(groups, event, slot, event->codes[i], mode);
        /* A kind of core that lacks an event shows as time not counted; a box would not show. */
        if (error && event->kind != EVENT_CORE) {
            perf_groups_drop(groups, first);
            break;
        }
    }
    return groups->count > first ? 0 : error;
}

static bool is_usable(const struct perf_groups *groups, struct perf_slot *slot)
{
    if (groups->target.guest && !perf_is_ours(slot->descriptor, slot->id))
        slot->descriptor = -1;
    return slot->descriptor >= 0;
}

static void release_reserve(struct perf_slot *slot)
{
    if (slot->reserve)
        close(slot->reserve - 1);
    slot->reserve = 0;
}

void perf_groups_drop(struct perf_groups *groups, size_t first)
{
    while (groups->count > first) {
        struct perf_slot *slot = &groups->slots[--groups->count];
        groups->slots[slot->leader].size--;
        release_reserve(slot);
        if (slot->page && !perf_is_inherited(groups->process))
            perf_unmap(slot->page);
        if (is_usable(groups, slot))
            close(slot->descriptor);
    }
}

static bool is_on(const struct perf_groups *groups, const struct perf_slot *leader)
{
    return !groups->stopped &&
           (!leader->takes_turns || !groups->turn || leader->turn == groups->turn - 1);
}

void perf_groups_start(struct perf_groups *groups)
{
    bool may_map = perf_note_opener(groups->process);
    groups->turns = 1;
    for (size_t i = groups->count; i--;) {
        struct perf_slot *slot = &groups->slots[i];
        struct perf_slot *leader = &groups->slots[slot->leader];
        release_reserve(slot);
        if (may_map && is_read_directly(groups, slot->takes_turns))
            slot->page = perf_map(slot->descriptor);
        if (slot != leader) {
            slot->next = leader->next;
            leader->next = i;
            continue;
        }
        if (slot->takes_turns && slot->turn >= groups->turns)
            groups->turns = slot->turn + 1;
        if (!groups->target.from_exec || slot->task < 0)
            ioctl(slot->descriptor, PERF_EVENT_IOC_ENABLE, 0);
    }
}

static bool read_directly(struct perf_groups *groups, struct perf_slot *slot)
{
    for (;; slot = &groups->slots[slot->next]) {
        slot->fresh = slot->page && perf_read_page(slot->page, true, &slot->count);
        if (!slot->fresh || !slot->next)
            return slot->fresh;
    }
}

static void read_group(struct perf_groups *groups, struct perf_slot *leader)
{
    struct {
        uint64_t count, enabled, running, values[MOST_IN_GROUP];
    } group;
    /* A group from which the program has closed a member is not ours to interpret. */
    if (read_directly(groups, leader) || !is_usable(groups, leader) ||
        read(leader->descriptor, &group, sizeof group) <= 0 || group.count != leader->size)
        return;
    struct perf_slot *slot = leader;
    for (size_t i = 0; i < group.count; i++, slot = &groups->slots[slot->next]) {
        slot->count = (struct perf_count){group.values[i], group.enabled, group.running};
        slot->fresh = true;
    }
}

void perf_groups_switch(struct perf_groups *groups, unsigned turn, bool stopped)
{
    struct perf_groups before = *groups;
    groups->turn = turn;
    groups->stopped = stopped;
    /* Those that stop make room for those that start. */
    for (int on = 0; on <= 1 && !perf_is_inherited(groups->process); on++) {
        for (size_t i = 0; i < groups->count; i++) {
            struct perf_slot *slot = &groups->slots[i];
            if (slot->leader == i && is_on(groups, slot) == on && is_on(&before, slot) != on &&
                is_usable(groups, slot))
                ioctl(slot->descriptor, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
        }
    }
}

void perf_groups_read(struct perf_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        groups->slots[i].fresh = false;
    for (size_t i = 0; i < groups->count; i++)
        if (groups->slots[i].leader == i && is_on(groups, &groups->slots[i]))
            read_group(groups, &groups->slots[i]);
}
