#include "machine/nvml.h"

#include "base/shared.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

static int unsupported(void)
{
    return 1;
}

static void *function_in(void *library, const char *name)
{
    void *function = dlsym(library, name);
    return function ? function : (void *)unsupported;
}

/* The child of a fork starts anew. */
static bool take_ownership(void)
{
    static uint64_t owner;
    uint64_t own = (uint64_t)getpid() << 32 | (uint64_t)syscall(SYS_gettid);
    uint64_t before = OBSERVE(owner);
    return before == own || (before >> 32 != own >> 32 &&
                             __atomic_compare_exchange_n(&owner, &before, own, false,
                                                         __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
}

#define FIND(name) .name = (typeof(nvml.name))function_in(library, "nvml" #name)

const struct nvml *nvml_open(void)
{
    static struct nvml nvml;
    if (!take_ownership())
        return NULL;
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    bool starts = library && ((int (*)(void))function_in(library, "nvmlInit_v2"))() == 0;
    if (starts)
        nvml = (struct nvml){
            FIND(DeviceGetHandleByIndex_v2),
            FIND(DeviceGetHandleByUUID),
            FIND(DeviceGetIndex),
            FIND(DeviceGetTotalEnergyConsumption),
            FIND(DeviceGetPowerUsage),
            FIND(DeviceGetClockInfo),
            FIND(DeviceGetCurrentClocksThrottleReasons),
            FIND(DeviceGetTemperature),
            FIND(DeviceGetCurrPcieLinkGeneration),
            FIND(DeviceGetCurrPcieLinkWidth),
            FIND(DeviceGetComputeRunningProcesses_v2),
        };
    dlerror();
    return starts ? &nvml : NULL;
}
