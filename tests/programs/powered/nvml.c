/* Stands in for NVML: GPU 0 counts 250 W in millijoules, and the older GPU 1 gives 70 W. */
#include <stdint.h>
#include <time.h>

enum {
    NOT_SUPPORTED = 3
};

int nvmlInit_v2(void);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device);
int nvmlDeviceGetTotalEnergyConsumption(const void *device, uint64_t *millijoules);
int nvmlDeviceGetPowerUsage(const void *device, unsigned *milliwatts);

static int gpus[2];

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
    *device = &gpus[index % 2];
    return index < 2 ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetTotalEnergyConsumption(const void *device, uint64_t *millijoules)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *millijoules = (uint64_t)(now.tv_sec * 250000 + now.tv_nsec / 4000);
    return device == &gpus[0] ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetPowerUsage(const void *device, unsigned *milliwatts)
{
    *milliwatts = device == &gpus[1] ? 70000 : 1;
    return 0;
}
