/*
 * The host's energy meters. They measure all that runs on it, and some lie within others, so only
 * those that are `summed` may be added. Nothing here allocates, except `meters_add_devices`.
 */
#pragma once

#include "base/units.h"
#include "machine/sysfs.h"

#define ENERGY_VARIABLE "RUBATO_ENERGY" /* 0 reads no meter; `all` lets ranks open NVML too */
#define METER_VARIABLE "RUBATO_METER"   /* the CSV file of an external meter */
#define METER_LOCK "meters"             /* with the run as its key; see host_lock.h */

enum {
    MOST_METERS = 48
};

/* How often the meters are read. */
#define METER_PERIOD (50 * MILLISECOND)

enum meter_domain {
    DOMAIN_NODE,       /* holds all the others */
    DOMAIN_ROUGH_NODE, /* the same, but slow or unreliable, so processors are preferred */
    DOMAIN_PROCESSOR,
    DOMAIN_BESIDE, /* memory, a GPU or a rail that no processor holds */
    DOMAIN_WITHIN, /* another, or not known to be apart */
};

enum meter_method {
    METHOD_COUNTER, /* a file of energy */
    METHOD_POWER,   /* a file of power */
    METHOD_RAIL,    /* files of millivolts and milliamperes */
    METHOD_PERF,
    METHOD_NVML_COUNTER,
    METHOD_NVML_POWER,
};

struct meter {
    char name[64];
    const char *source;
    enum meter_domain domain;
    enum meter_method method;
    bool summed;
    nanoseconds resolution; /* between its own updates */
    double scale;           /* from a reading to joules or watts */
    uint64_t range;         /* at which a counter wraps, or 0 */
    struct sysfs_path path, current;
    void *device;

    uint64_t reading;
    nanoseconds read_at;  /* 0 before the first */
    double joules;        /* since the first */
    nanoseconds asked_at; /* when a sensor of power last answered, or 0 */
    nanoseconds taken_at;
    double taken_joules;
};

/* Large, so keep it static. */
struct meters {
    struct meter items[MOST_METERS];
    size_t count;
    bool has_perf, has_gpus; /* that `meters_add_devices` could add */
    const char *refusal; /* why the processors' meter cannot be read, with the remedy; or null */
    nanoseconds started, due;
};

/* Finds those that are files. Returns whether there is anything to read or to complain of. */
bool meters_find(struct meters *meters);

/* Adds those that keep descriptors in the calling thread's table: perf's, and if asked NVML's. */
void meters_add_devices(struct meters *meters, bool with_gpus);

/* Reads each, or only those that are summed. Returns the joules of those since the first time. */
double meters_read(struct meters *meters, bool only_summed);

/* Whether it is time to `meter_take`: every period at first, and less often as the run grows. */
bool meters_are_due(struct meters *meters, nanoseconds now);

struct meter_stretch {
    nanoseconds start, length;
    uint64_t microjoules;
};

/* What it has measured since it was last asked. False if that is no time at all. */
bool meter_take(struct meter *meter, struct meter_stretch *stretch);

/* The columns of a meter's row in a recording. Its id is its number plus one. */
#define METER_ROW(meters, i, host)                                                 \
    {                                                                              \
        (i) + 1, host, (meters)->items[i].name, (meters)->items[i].source,         \
            (meters)->items[i].summed, (meters)->items[i].resolution / MICROSECOND \
    }

/* For the files that find meters. Null if there is no room. */
__attribute__((format(printf, 3, 4))) struct meter *
meters_add(struct meters *meters, struct meter meter, const char *name, ...);
bool meters_have(const struct meters *meters, enum meter_domain domain);
void meters_find_files(struct meters *meters);
