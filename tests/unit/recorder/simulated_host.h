/*
 * A host whose time passes when the test says so. These definitions take the place of libc's and
 * of the probes, so the real recorder runs on top. Its /proc moves as a quiet machine's does.
 */
#pragma once

#include "check.h"

#include "machine/clock.h"
#include "machine/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const nanoseconds BOOTED_FOR = 1000000 * SECOND, BOOTED_AT = 1800000000 * SECOND;

static struct {
    nanoseconds running, queued;
    uint64_t seed;
} host;

static nanoseconds host_elapsed(void)
{
    return host.running + host.queued;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    host.running += 20; /* the reading itself */
    nanoseconds time = BOOTED_FOR + host_elapsed();
    if (clock_id == CLOCK_MONOTONIC_COARSE || clock_id == CLOCK_REALTIME_COARSE)
        time -= time % (4 * MILLISECOND);
    if (clock_id == CLOCK_REALTIME || clock_id == CLOCK_REALTIME_COARSE)
        time += BOOTED_AT;
    if (clock_id < 0 || clock_id == CLOCK_PROCESS_CPUTIME_ID || clock_id == CLOCK_THREAD_CPUTIME_ID)
        time = host.running;
    *tp = (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
    return 0;
}

static uint64_t run_for_about(nanoseconds time)
{
    time = time * (92 + random_below(&host.seed, 17)) / 100;
    host.running += time;
    return time;
}

uint64_t probe_arithmetic(void)
{
    return run_for_about(20 * MICROSECOND);
}

uint64_t probe_memory(void)
{
    return run_for_about(4 * MICROSECOND);
}

enum {
    HOST_STAT = 1 << 20, /* above any real descriptor */
    THREAD_SCHEDSTAT,
    THREAD_STAT,
};

int open(const char *file, int oflag, ...)
{
    bool of_thread = !strncmp(file, "/proc/self/task/", strlen("/proc/self/task/"));
    if (of_thread)
        return strstr(file, "/schedstat") ? THREAD_SCHEDSTAT : THREAD_STAT;
    if (!strcmp(file, "/proc/stat"))
        return HOST_STAT;
    errno = ENOENT;
    if (!strncmp(file, "/proc", strlen("/proc")) || !strncmp(file, "/sys", strlen("/sys")))
        return -1;
    return (int)syscall(SYS_openat, AT_FDCWD, file, oflag, 0600);
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    uint64_t jiffies = host.running / (10 * MILLISECOND);
    if (fd == HOST_STAT)
        return snprintf(buf, nbytes, "cpu \ncpu0 %" PRIu64 " 0 0 0 0 0 0 %" PRIu64 " 0 0\n",
                        host_elapsed() / (10 * MILLISECOND), jiffies / 1000);
    if (fd == THREAD_SCHEDSTAT)
        return snprintf(buf, nbytes, "%" PRIu64 " %" PRIu64 " 0\n", host.running, host.queued);
    if (fd == THREAD_STAT)
        return snprintf(buf, nbytes,
                        "1 (lmp) R 0 0 0 0 0 0 %" PRIu64 " 0 0 0 %" PRIu64 " %" PRIu64
                        " 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n",
                        jiffies / 10, jiffies, jiffies / 100);
    return syscall(SYS_pread64, fd, buf, nbytes, offset);
}
