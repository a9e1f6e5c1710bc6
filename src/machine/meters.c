#include "machine/meters.h"

#include "base/array.h"
#include "machine/clock.h"
#include "machine/event_set.h"
#include "machine/nvml.h"
#include "machine/variables.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    STRETCHES_A_RUN = 2048, /* as there are windows */
    MOST_GPUS = 16,
};

static const struct nvml *nvml;

static bool is_taken(const struct meters *meters, const char *name)
{
    for (size_t i = 0; i < meters->count; i++)
        if (!strcmp(meters->items[i].name, name))
            return true;
    return false;
}

/* A host's meters are known by their names, and a driver may give each socket's the same. */
struct meter *meters_add(struct meters *meters, struct meter meter, const char *name, ...)
{
    if (meters->count == MOST_METERS)
        return NULL;
    va_list arguments;
    va_start(arguments, name);
    vsnprintf(meter.name, sizeof meter.name, name, arguments);
    va_end(arguments);
    size_t length = lesser(strlen(meter.name), sizeof meter.name - sizeof " #99");
    for (unsigned number = 2; is_taken(meters, meter.name); number++)
        snprintf(meter.name + length, sizeof meter.name - length, " #%u", number);
    meters->items[meters->count] = meter;
    return &meters->items[meters->count++];
}

bool meters_have(const struct meters *meters, enum meter_domain domain)
{
    for (size_t i = 0; i < meters->count; i++)
        if (meters->items[i].domain == domain)
            return true;
    return false;
}

static void choose_summed(struct meters *meters)
{
    bool has_node = meters_have(meters, DOMAIN_NODE);
    bool is_rough = !has_node && !meters_have(meters, DOMAIN_PROCESSOR) &&
                    meters_have(meters, DOMAIN_ROUGH_NODE);
    bool rough_is_taken = false;
    for (struct meter *meter = meters->items; meter < meters->items + meters->count; meter++) {
        if (has_node)
            meter->summed = meter->domain == DOMAIN_NODE;
        else if (is_rough)
            meter->summed = meter->domain == DOMAIN_ROUGH_NODE && !rough_is_taken;
        else
            meter->summed = meter->domain == DOMAIN_PROCESSOR || meter->domain == DOMAIN_BESIDE;
        rough_is_taken |= meter->summed;
    }
    if (has_node || meters_have(meters, DOMAIN_PROCESSOR))
        meters->refusal = NULL;
}

bool meters_find(struct meters *meters)
{
    meters->count = meters->started = meters->due = 0;
    meters->refusal = NULL;
    const char *wanted = variable_text(ENERGY_VARIABLE);
    if (wanted && !strcmp(wanted, "0"))
        return false;
    meters_find_files(meters);
    meters->has_perf =
        !meters_have(meters, DOMAIN_PROCESSOR) &&
        sysfs_exists(sysfs_path("/sys/bus/event_source/devices/power/events/energy-pkg"));
    meters->has_gpus = sysfs_exists(sysfs_path("/sys/module/nvidia"));
    choose_summed(meters);
    return meters->count || meters->has_perf || meters->has_gpus || meters->refusal;
}

static void add_perf(struct meters *meters)
{
    static const struct {
        const char *event, *name;
        enum meter_domain domain;
    } EVENTS[] = {{"power/energy-pkg/", "packages", DOMAIN_PROCESSOR},
                  {"power/energy-ram/", "dram", DOMAIN_BESIDE}};
    static struct named_event events[COUNT_OF(EVENTS)];
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++) {
        struct error error;
        struct event_set *set =
            event_find(EVENTS[i].event, &events[i], &error)
                ? event_set_open(&events[i], 1, (struct event_target){SCOPE_THREAD, .guest = true})
                : NULL;
        if (set && !event_set_refusal(set, 0))
            meters_add(meters,
                       (struct meter){.source = "perf",
                                      EVENTS[i].domain,
                                      METHOD_PERF,
                                      .resolution = MILLISECOND,
                                      events[i].scale,
                                      .device = set},
                       "%s", EVENTS[i].name);
        else if (set)
            event_set_close(set);
    }
    if (!meters->refusal)
        meters->refusal = "perf may not open power/energy-pkg/; have root set "
                          "kernel.perf_event_paranoid to 0";
}

/* GPUs before Volta have no counter, and give their power. */
static void add_gpus(struct meters *meters)
{
    const struct nvml *opened = nvml_open();
    if (!opened)
        return;
    nvml = opened;
    for (unsigned gpu = 0; gpu < MOST_GPUS; gpu++) {
        struct meter meter = {.source = "nvml",
                              DOMAIN_BESIDE,
                              METHOD_NVML_COUNTER,
                              .resolution = 100 * MILLISECOND,
                              1e-3};
        if (nvml->DeviceGetHandleByIndex_v2(gpu, &meter.device) != 0)
            continue;
        if (nvml->DeviceGetTotalEnergyConsumption(meter.device, &(uint64_t){0}) != 0)
            meter.method = METHOD_NVML_POWER;
        if (meter.method == METHOD_NVML_COUNTER ||
            nvml->DeviceGetPowerUsage(meter.device, &(unsigned){0}) == 0)
            meters_add(meters, meter, "gpu-%u", gpu);
    }
}

void meters_add_devices(struct meters *meters, bool with_gpus)
{
    if (meters->has_perf)
        add_perf(meters);
    if (meters->has_gpus && with_gpus)
        add_gpus(meters);
    meters->has_perf = false;
    meters->has_gpus &= !with_gpus;
    choose_summed(meters);
}

static bool read_raw(const struct meter *meter, uint64_t *reading)
{
    uint64_t milliamperes;
    unsigned milliwatts;
    struct reading counted;
    switch (meter->method) {
    case METHOD_RAIL:
        if (!sysfs_number(meter->path, reading) || !sysfs_number(meter->current, &milliamperes))
            return false;
        *reading *= milliamperes;
        return true;
    case METHOD_PERF:
        event_set_read(meter->device, &counted);
        *reading = counted.count;
        return !meter->read_at || counted.count > meter->reading; /* or it was closed */
    case METHOD_NVML_COUNTER:
        return nvml->DeviceGetTotalEnergyConsumption(meter->device, reading) == 0;
    case METHOD_NVML_POWER:
        if (nvml->DeviceGetPowerUsage(meter->device, &milliwatts) != 0)
            return false;
        *reading = milliwatts;
        return true;
    default:
        return sysfs_number(meter->path, reading);
    }
}

static bool gives_power(const struct meter *meter)
{
    return meter->method == METHOD_POWER || meter->method == METHOD_RAIL ||
           meter->method == METHOD_NVML_POWER;
}

/* In the unit of the readings. A counter that falls without a range was reset, and counts anew. */
static double used_since(const struct meter *meter, uint64_t reading, nanoseconds now)
{
    if (gives_power(meter))
        return (double)(reading + meter->reading) / 2 * (double)(now - meter->read_at) * 1e-9;
    if (reading >= meter->reading)
        return (double)(reading - meter->reading);
    return meter->range ? (double)(advance(meter->reading, meter->range) + reading) : 0;
}

/*
 * A sensor of power may be slow to answer, so a program's start never waits for one: its first
 * reading counts from the call before. One outside the total is asked only when it can have news.
 */
static bool read_power(struct meter *meter, uint64_t *reading)
{
    nanoseconds now = clock_now();
    *reading = meter->reading;
    if (!meter->read_at ||
        (!meter->summed && meter->asked_at && now - meter->asked_at < meter->resolution))
        return true;
    if (!read_raw(meter, reading))
        return false;
    meter->reading = meter->asked_at ? meter->reading : *reading;
    meter->asked_at = now;
    return true;
}

double meters_read(struct meters *meters, bool only_summed)
{
    double joules = 0;
    for (struct meter *meter = meters->items; meter < meters->items + meters->count; meter++) {
        uint64_t reading;
        if ((meter->summed || !only_summed) &&
            (gives_power(meter) ? read_power(meter, &reading) : read_raw(meter, &reading))) {
            nanoseconds now = clock_now() / MICROSECOND * MICROSECOND;
            if (meter->read_at)
                meter->joules += meter->scale * used_since(meter, reading, now);
            else
                meter->taken_at = now;
            meter->reading = reading;
            meter->read_at = now;
        }
        joules += meter->summed ? meter->joules : 0;
    }
    return joules;
}

bool meters_are_due(struct meters *meters, nanoseconds now)
{
    if (now < meters->due)
        return false;
    meters->started = meters->started ? meters->started : now;
    meters->due = now + greater(METER_PERIOD / 2, (now - meters->started) / STRETCHES_A_RUN);
    return true;
}

bool meter_take(struct meter *meter, struct meter_stretch *stretch)
{
    *stretch =
        (struct meter_stretch){meter->taken_at, meter->read_at - meter->taken_at,
                               (uint64_t)((meter->joules - meter->taken_joules) * 1e6 + 0.5)};
    if (stretch->length) {
        meter->taken_at = meter->read_at;
        meter->taken_joules = meter->joules;
    }
    return stretch->length;
}
