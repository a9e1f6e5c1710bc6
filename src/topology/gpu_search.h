/* Finds the GPUs among a machine's PCI devices. For this layer alone. */
#pragma once

#include "topology/discovery.h"

struct found_gpu {
    struct installed_gpu gpu;
    hwloc_bitmap_t near; /* CPUs; the caller's to free */
};

typedef ARRAY(struct found_gpu) found_gpus;

/* In the order of their addresses. `root` is that of `discovery_root`. */
found_gpus gpu_search(hwloc_topology_t hwloc, const char *root);
