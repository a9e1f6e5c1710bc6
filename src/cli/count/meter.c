#include "cli/count/meter.h"

#include "base/memory.h"
#include "machine/clock.h"

#include <stdlib.h>
#include <sys/resource.h>

/* One group in one column. */
struct gauge {
    struct place place;
    struct event_set *set;
    bool *skipped;
    struct reading *last, *interval, *sum;
};

struct bank {
    const struct group *group;
    ARRAY(struct gauge) gauges;
    nanoseconds time;
};

struct meter {
    const struct request *request;
    ARRAY(struct bank) banks;
    struct bank *on;
    nanoseconds started, read;
};

static bool starts_socket(const struct request *request, size_t position)
{
    const unsigned *cpus = request->cpus.items;
    for (size_t i = 0; i < position; i++)
        if (topology_domain_of(request->topology, DOMAIN_SOCKET, cpus[i]) ==
            topology_domain_of(request->topology, DOMAIN_SOCKET, cpus[position]))
            return false;
    return true;
}

static void add_gauge(struct bank *bank, struct event_target target, bool has_socket)
{
    const struct group *group = bank->group;
    size_t count = group->events.count;
    bool *skipped = memory_zeroed(count, sizeof *skipped);
    for (size_t i = 0; i < count; i++) {
        const struct named_event *event = &group->resolved[i];
        skipped[i] = group->events.items[i].unknown ||
                     (event->kind == EVENT_UNCORE ? !has_socket
                                                  : event_is_shared(event) && bank->gauges.count);
    }
    target.skipped = skipped;
    struct reading *readings = memory_zeroed(3 * count, sizeof *readings);
    struct gauge *gauge = ARRAY_ADD(&bank->gauges);
    *gauge = (struct gauge){EVERYWHERE,       event_set_open(group->resolved, count, target),
                            skipped,          readings,
                            readings + count, readings + 2 * count};
    if (!gauge->set)
        memory_exhausted();
    if (target.on_one_cpu)
        gauge->place.cpu = target.cpu;
}

/* Each event takes a descriptor on each CPU. The program, already forked, keeps its own limit. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

struct meter *meter_open(const struct request *request, pid_t child)
{
    allow_all_descriptors();
    struct meter *meter = memory_zeroed(1, sizeof *meter);
    meter->request = request;
    const cpu_order *cpus = &request->cpus;
    struct event_target target = {.scope = request->whole_cpus ? SCOPE_CPU : SCOPE_PROCESS,
                                  .task = child ? child : request->process,
                                  .from_exec = child != 0,
                                  .on_one_cpu = cpus->count > 0};
    FOR_EACH (group, &request->groups) {
        struct bank *bank = ARRAY_ADD(&meter->banks);
        bank->group = group;
        if (!cpus->count)
            add_gauge(bank, target, true);
        for (size_t i = 0; i < cpus->count; i++) {
            target.cpu = (int)cpus->items[i];
            if (!cpu_order_has(&(cpu_order){cpus->items, i}, cpus->items[i]))
                add_gauge(bank, target, starts_socket(request, i));
        }
    }
    meter->on = meter->banks.items;
    FOR_EACH (gauge, &meter->on->gauges)
        event_set_read(gauge->set, gauge->last);
    meter->started = meter->read = clock_now();
    return meter;
}

static const char *refusal_of(const struct bank *bank, const struct gauge *gauge, size_t event)
{
    const char *unknown = bank->group->events.items[event].unknown;
    return unknown ? unknown : gauge->skipped[event] ? NULL : event_set_refusal(gauge->set, event);
}

bool meter_works(const struct meter *meter, struct error *error)
{
    FOR_EACH (bank, &meter->banks)
        FOR_EACH (gauge, &bank->gauges)
            for (size_t i = 0; i < bank->group->events.count; i++)
                if (!gauge->skipped[i] && !refusal_of(bank, gauge, i))
                    return true;
    const struct bank *first = meter->banks.items;
    return error_set(error, "event `%s`: %s", first->group->events.items->name,
                     refusal_of(first, first->gauges.items, 0));
}

static void enable(const struct bank *bank, bool enabled)
{
    FOR_EACH (gauge, &bank->gauges)
        event_set_enable(gauge->set, enabled);
}

void meter_start(struct meter *meter)
{
    FOR_EACH (bank, &meter->banks)
        if (bank != meter->on)
            enable(bank, false);
}

static void add_tally(const struct meter *meter, const struct bank *bank, bool is_interval,
                      nanoseconds time, tally_list *tallies)
{
    const struct group *group = bank->group;
    struct tally *tally = ARRAY_ADD(tallies);
    *tally = (struct tally){group, .end_s = is_interval ? meter_wall_s(meter) : 0};
    FOR_EACH (gauge, &bank->gauges) {
        struct cell *cells = tally_add_column(tally, gauge->place, (double)time * 1e-9)->events;
        for (size_t i = 0; i < group->events.count; i++) {
            const char *refusal = refusal_of(bank, gauge, i);
            if (!refusal && !time)
                refusal = "the run ended before this group's turn; try a shorter -T";
            const struct reading *readings = group->resolved[i].is_level ? gauge->last
                                             : is_interval               ? gauge->interval
                                                                         : gauge->sum;
            cells[i] = refusal ? cell_missing(refusal) : cell_of(&group->resolved[i], readings[i]);
            cells[i].elsewhere = gauge->skipped[i] && !refusal;
            cells[i].user_only = event_set_is_user_only(gauge->set, i);
        }
    }
    tally_finish(tally, meter->request->machine);
}

void meter_read(struct meter *meter, tally_list *intervals)
{
    struct bank *bank = meter->on;
    nanoseconds length = clock_now() - meter->read;
    meter->read += length;
    bank->time += length;
    FOR_EACH (gauge, &bank->gauges) {
        struct reading now[MOST_GROUP_EVENTS];
        event_set_read(gauge->set, now);
        for (size_t i = 0; i < bank->group->events.count; i++) {
            gauge->interval[i] = reading_since(gauge->last[i], now[i]);
            gauge->sum[i] = reading_sum(gauge->sum[i], gauge->interval[i]);
            gauge->last[i] = now[i];
        }
    }
    if (intervals)
        add_tally(meter, bank, true, length, intervals);
}

void meter_next_group(struct meter *meter)
{
    if (meter->banks.count == 1)
        return;
    enable(meter->on, false);
    if (++meter->on == meter->banks.items + meter->banks.count)
        meter->on = meter->banks.items;
    enable(meter->on, true);
    /* The kernel's accounts and PAPI's events have run on. */
    FOR_EACH (gauge, &meter->on->gauges)
        event_set_read(gauge->set, gauge->last);
    meter->read = clock_now();
}

void meter_totals(const struct meter *meter, tally_list *tallies)
{
    FOR_EACH (bank, &meter->banks)
        add_tally(meter, bank, false, bank->time, tallies);
}

double meter_wall_s(const struct meter *meter)
{
    return (double)(meter->read - meter->started) * 1e-9;
}

void meter_close(struct meter *meter)
{
    if (!meter)
        return;
    FOR_EACH (bank, &meter->banks) {
        FOR_EACH (gauge, &bank->gauges) {
            event_set_close(gauge->set);
            free(gauge->skipped);
            free(gauge->last);
        }
        free(bank->gauges.items);
    }
    free(meter->banks.items);
    free(meter);
}
