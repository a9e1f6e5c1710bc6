/*
 * The meters that are files, after the kernel's powercap and hwmon documents, HPE's for
 * pm_counters and NVIDIA's for Jetson and Grace. Folders are probed by number, since to list one
 * would allocate.
 */
#include "machine/meters.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_SUBZONES = 4,
    MOST_ACCELERATORS = 8,
    LONGEST_GAP = 4, /* in the numbers of hwmon devices, which unloaded drivers leave */
    LABEL_SIZE = 48,
};

#define ASK_ROOT \
    " is for root alone; have root make it readable, or set kernel.perf_event_paranoid to 0"

/* The first row that matches a hwmon driver and a sensor's label counts. */
static const struct sensor {
    const char *driver, *label;
    int domain; /* -1 for one that is left out */
    unsigned resolution_ms;
} SENSORS[] = {
    {"amd_energy", "Esocket*", DOMAIN_PROCESSOR, 1},
    {"amd_energy", "*", -1}, /* each core, by the hundred */
    {"amdgpu", "*", DOMAIN_BESIDE, 100},
    {"power_meter", "Module Power*", DOMAIN_NODE, 50},
    {"power_meter", "Grace Power*", DOMAIN_PROCESSOR, 50},
    {"power_meter", "* Power Socket *", DOMAIN_WITHIN, 50},
    {"power_meter", "*", DOMAIN_ROUGH_NODE, 1000},
    {"apm_xgene", "CPU power", DOMAIN_PROCESSOR, 100},
    {"apm_xgene", "IO power", DOMAIN_BESIDE, 100},
    {"ina3221", "VDD_IN", DOMAIN_NODE, 100},
    {"ina3221", "POM_5V_IN", DOMAIN_NODE, 100},
    {"ina3221", "VDD_GPU_SOC", DOMAIN_PROCESSOR, 100}, /* AGX Orin, whose memory is within SYS */
    {"ina3221", "VDD_CPU_CV", DOMAIN_PROCESSOR, 100},
    {"ina3221", "VIN_SYS_5V0", DOMAIN_BESIDE, 100},
    {"ina3221", "[CG]PU", DOMAIN_PROCESSOR, 100}, /* AGX Xavier */
    {"ina3221", "SOC", DOMAIN_PROCESSOR, 100},
    {"ina3221", "CV", DOMAIN_PROCESSOR, 100},
    {"ina3221", "VDDRQ", DOMAIN_BESIDE, 100},
    {"ina3221", "SYS5V", DOMAIN_BESIDE, 100},
    {"ina3221", "NC", -1},
    {"BAT*", "*", -1},
    {"*", "*", DOMAIN_WITHIN, 100},
};

static bool opens(struct sysfs_path path)
{
    int file = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0)
        close(file);
    return file >= 0;
}

/* A sensor of power is only opened, since a reading may wait for a bus, a BMC or a sleeping GPU. */
static bool is_readable(struct meters *meters, const struct meter *meter, const char *refusal)
{
    if (meter->method == METHOD_COUNTER
            ? sysfs_number(meter->path, &(uint64_t){0})
            : opens(meter->path) && (meter->method != METHOD_RAIL || opens(meter->current)))
        return true;
    if ((errno == EACCES || errno == EPERM) && !meters->refusal)
        meters->refusal = refusal;
    return false;
}

static void add_zone(struct meters *meters, const struct sysfs_path *zone, const char *name,
                     enum meter_domain domain)
{
    struct meter meter = {.source = "powercap",
                          domain,
                          METHOD_COUNTER,
                          .resolution = MILLISECOND,
                          1e-6,
                          .path = sysfs_below(zone, "energy_uj")};
    sysfs_number(sysfs_below(zone, "max_energy_range_uj"), &meter.range);
    if (is_readable(meters, &meter, "energy_uj under /sys/class/powercap" ASK_ROOT))
        meters_add(meters, meter, "%s", name);
}

/* AMD's too. The zones of intel-rapl-mmio are the same packages again. DRAM is not in a package. */
static void find_rapl(struct meters *meters)
{
    for (unsigned number = 0; number < MOST_METERS; number++) {
        char outer[LABEL_SIZE], inner[LABEL_SIZE], name[2 * LABEL_SIZE];
        struct sysfs_path zone = sysfs_path("/sys/class/powercap/intel-rapl:%x", number);
        if (!sysfs_text(sysfs_below(&zone, "name"), outer, sizeof outer))
            return;
        add_zone(meters, &zone, outer,
                 !strcmp(outer, "psys")   ? DOMAIN_ROUGH_NODE
                 : !strcmp(outer, "dram") ? DOMAIN_BESIDE
                                          : DOMAIN_PROCESSOR);
        for (unsigned part = 0; part < MOST_SUBZONES; part++) {
            zone = sysfs_path("/sys/class/powercap/intel-rapl:%x:%x", number, part);
            if (!sysfs_text(sysfs_below(&zone, "name"), inner, sizeof inner))
                zone = sysfs_path("/sys/class/powercap/intel-rapl:%x/intel-rapl:%x:%x", number,
                                  number, part);
            if (!sysfs_text(sysfs_below(&zone, "name"), inner, sizeof inner))
                break;
            snprintf(name, sizeof name, "%s %s", outer, inner);
            add_zone(meters, &zone, name, strcmp(inner, "dram") ? DOMAIN_WITHIN : DOMAIN_BESIDE);
        }
    }
}

static void add_cray(struct meters *meters, const char *part)
{
    uint64_t hertz = 0;
    sysfs_number(sysfs_path("/sys/cray/pm_counters/raw_scan_hz"), &hertz);
    struct meter meter = {
        .source = "pm_counters",
        *part ? DOMAIN_WITHIN : DOMAIN_NODE,
        METHOD_COUNTER,
        .resolution = SECOND / (hertz ? hertz : 10),
        1,
        .path = sysfs_path("/sys/cray/pm_counters/%s%senergy", part, *part ? "_" : "")};
    if (is_readable(meters, &meter, "/sys/cray/pm_counters/energy" ASK_ROOT))
        meters_add(meters, meter, "%s", *part ? part : "node");
}

static void find_cray(struct meters *meters)
{
    if (!sysfs_exists(sysfs_path("/sys/cray/pm_counters")))
        return;
    static const char *const PARTS[] = {"", "cpu", "memory", "accel"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        add_cray(meters, PARTS[i]);
    for (unsigned number = 0; number < MOST_ACCELERATORS; number++) {
        char part[16];
        snprintf(part, sizeof part, "accel%u", number);
        add_cray(meters, part);
    }
}

/* One kind of hwmon sensor. All are in millionths, once volts and amperes are multiplied. */
static const struct family {
    const char *prefix, *value, *label;
    enum meter_method method;
} FAMILIES[] = {{"energy", "input", "label", METHOD_COUNTER},
                {"power", "input", "label", METHOD_POWER},
                {"power", "average", "oem_info", METHOD_POWER},
                {"in", "input", "label", METHOD_RAIL}};

struct device {
    struct sysfs_path folder;
    char driver[LABEL_SIZE];
    unsigned number;
    bool repeats_rapl, is_within_node;
};

static struct sysfs_path attribute(const struct device *device, const char *prefix, unsigned sensor,
                                   const char *suffix)
{
    char name[LABEL_SIZE];
    snprintf(name, sizeof name, "%s%u_%s", prefix, sensor, suffix);
    return sysfs_below(&device->folder, name);
}

/* Returns whether the device has that sensor. */
static bool add_sensor(struct meters *meters, const struct device *device,
                       const struct family *family, unsigned number)
{
    struct meter meter = {.source = "hwmon",
                          .method = family->method,
                          .scale = 1e-6,
                          .path = attribute(device, family->prefix, number, family->value),
                          attribute(device, "curr", number, "input")};
    char label[LABEL_SIZE];
    bool is_labelled =
        sysfs_text(attribute(device, family->prefix, number, family->label), label, sizeof label);
    if (!sysfs_exists(meter.path))
        return is_labelled;
    if (family->method == METHOD_RAIL &&
        (strcmp(device->driver, "ina3221") != 0 || !sysfs_exists(meter.current) || number > 3))
        return false; /* its further channels are the shunts' voltages and their sum */
    const struct sensor *sensor = SENSORS;
    while (fnmatch(sensor->driver, device->driver, 0) || fnmatch(sensor->label, label, 0))
        sensor++;
    if (sensor->domain < 0 || (sensor->domain == DOMAIN_PROCESSOR && device->repeats_rapl))
        return true;
    meter.domain = device->is_within_node ? DOMAIN_WITHIN : (enum meter_domain)sensor->domain;
    meter.resolution = sensor->resolution_ms * MILLISECOND;

    /* Only a GPU that is on the processor's die has a north bridge, and it counts the cores in. */
    char bridge[LABEL_SIZE];
    if (sysfs_text(attribute(device, "in", 1, "label"), bridge, sizeof bridge) &&
        !strcmp(bridge, "vddnb"))
        meter.domain = DOMAIN_WITHIN;
    if (!is_readable(meters, &meter, "the meter under /sys/class/hwmon" ASK_ROOT))
        return true;
    if (is_labelled && strcmp(sensor->label, "*") != 0)
        meters_add(meters, meter, "%s", label);
    else
        meters_add(meters, meter, "%s-%u%s%s", device->driver, device->number,
                   is_labelled ? " " : "", label);
    return true;
}

/* A device may give one domain in several ways, so only its first family counts. */
static void add_device(struct meters *meters, const struct device *device)
{
    size_t before = meters->count;
    for (size_t i = 0; i < COUNT_OF(FAMILIES) && meters->count == before; i++)
        for (unsigned number = 1; add_sensor(meters, device, &FAMILIES[i], number);)
            number++;
}

static void find_hwmon(struct meters *meters)
{
    struct device device = {.repeats_rapl = meters_have(meters, DOMAIN_PROCESSOR),
                            .is_within_node = meters_have(meters, DOMAIN_NODE)};
    for (unsigned gap = 0; gap < LONGEST_GAP; device.number++) {
        device.folder = sysfs_path("/sys/class/hwmon/hwmon%u", device.number);
        gap = sysfs_exists(device.folder) ? 0 : gap + 1;
        struct sysfs_path inner = sysfs_below(&device.folder, "device");
        if (gap || (!sysfs_text(sysfs_below(&device.folder, "name"), device.driver, LABEL_SIZE) &&
                    !sysfs_text(sysfs_below(&inner, "name"), device.driver, LABEL_SIZE)))
            continue;
        if (sysfs_exists(sysfs_below(&inner, "power1_average"))) /* as ACPI has it */
            device.folder = inner;
        add_device(meters, &device);
    }
}

void meters_find_files(struct meters *meters)
{
    find_cray(meters);
    find_rapl(meters);
    find_hwmon(meters);
}
