/* Has hwloc read a machine, from wherever a request says. For this layer alone. */
#pragma once

#include "topology/topology.h"

#include <hwloc.h>

/* The directory that holds the machine's /sys, "" for this one's; null if it is only described. */
const char *discovery_root(const struct topology_request *request);

/* Returns null on failure. The caller destroys the result. */
hwloc_topology_t discovery_run(const struct topology_request *request, bool with_devices,
                               struct error *error);
