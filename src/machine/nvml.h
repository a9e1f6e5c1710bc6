/*
 * NVIDIA's management library, opened on demand and only ever read. tests/programs/gpu/layouts.c
 * holds these declarations against the real header.
 */
#pragma once

#include <stdint.h>

enum {
    MANAGER_CORE_CLOCK = 1,
    MANAGER_CORE_SENSOR = 0,
};

struct gpu_process {
    unsigned pid;
    uint64_t memory_bytes;
    unsigned instances[2];
};

/* Each returns 0 for success. One that the driver is too old to have always fails. */
struct nvml {
    int (*DeviceGetHandleByIndex_v2)(unsigned index, void **device);
    int (*DeviceGetHandleByUUID)(const char *uuid, void **device);
    int (*DeviceGetIndex)(void *device, unsigned *index);
    int (*DeviceGetTotalEnergyConsumption)(void *device, uint64_t *millijoules);
    int (*DeviceGetPowerUsage)(void *device, unsigned *milliwatts);
    int (*DeviceGetClockInfo)(void *device, unsigned clock, unsigned *megahertz);
    int (*DeviceGetCurrentClocksThrottleReasons)(void *device, uint64_t *reasons);
    int (*DeviceGetTemperature)(void *device, unsigned sensor, unsigned *celsius);
    int (*DeviceGetCurrPcieLinkGeneration)(void *device, unsigned *generation);
    int (*DeviceGetCurrPcieLinkWidth)(void *device, unsigned *lanes);
    int (*DeviceGetComputeRunningProcesses_v2)(void *device, unsigned *count,
                                               struct gpu_process *processes);
};

/*
 * Null if there is no driver. NVML keeps descriptors, and the recorder's threads do not share one
 * table of those, so only the first thread of a process to ask gets it.
 */
const struct nvml *nvml_open(void);
