/* CPU time that a quota, other work or the hypervisor took. Not reentrant; nothing allocates. */
#pragma once

#include "base/units.h"

#include <stdbool.h>
#include <stddef.h>

struct throttling {
    uint64_t group;   /* differs once the process has been moved to another cgroup */
    nanoseconds time; /* so far, summed over CPUs and over the group's ancestors */
};

/* Returns false if this process has no CPU controller that can be read. */
bool withheld_by_cgroup(struct throttling *throttling);

/* The folder of this process's cgroup for a controller, such as "cpu". */
bool withheld_find_group(const char *controller, char *path, size_t capacity);

enum {
    HOST_CPUS_LIMIT = 1024
};

/* So far. */
struct host_times {
    nanoseconds busy; /* summed over CPUs */
    nanoseconds stolen[HOST_CPUS_LIMIT];
    size_t cpus;
};

/* Returns false if the kernel does not tell. */
bool withheld_by_host(struct host_times *times);
