/*
 * PaRSEC's virtual process maps: a line `[rank]:threads[:cores]` for each group of threads. Cores
 * are the places of domain N, as a list, a mask (`0x303`) or `start;end;step`.
 */
#pragma once

#include "topology/topology.h"

/* Appends a CPU for each thread of `rank`. The caller frees `cpus->items` either way. */
bool process_map_read(const struct topology *topology, const char *path, uint64_t rank,
                      cpu_order *cpus, struct error *error);
