/* Has hwloc read a machine, from wherever a request says. For this layer alone. */
#pragma once

#include "topology/topology.h"

#include <hwloc.h>

/* Returns null on failure. The caller destroys the result. */
hwloc_topology_t discovery_run(const struct topology_request *request, struct error *error);
