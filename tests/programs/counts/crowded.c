/* Preloaded, it makes each reading of a perf group say that the group ran for 1 / CROWD of its
 * time. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t read(int descriptor, void *bytes, size_t size)
{
    ssize_t length = syscall(SYS_read, descriptor, bytes, size);
    uint64_t id, *group = bytes;
    const char *crowd = getenv("CROWD");
    if (crowd && length > 24 && ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0)
        group[2] = (uint64_t)((double)group[1] / strtod(crowd, NULL));
    return length;
}
