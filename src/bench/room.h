/* How much data fits in the caches, and in the memory that this job can still have. */
#pragma once

#include "bench/work_group.h"

enum {
    MOST_LEVELS = 5 /* of cache */
};

/* The size of all caches of a level that these CPUs use; 0 if there are none. */
uint64_t room_in_caches(const struct topology *topology, const cpu_order *cpus, unsigned level);

/* The lowest level of cache that holds so much, or 0. */
unsigned room_level(const struct topology *topology, const cpu_order *cpus, uint64_t bytes);

/* A size that a level serves: well within it, and well beyond the one before. */
uint64_t room_within(const struct topology *topology, const cpu_order *cpus, unsigned level);

struct room {
    uint64_t bytes;    /* UINT64_MAX if nothing tells */
    const char *limit; /* what sets it: "available on this host" */
};

struct room room_in_memory(void);

/* What is free on these NUMA nodes, or holds only cached files. */
struct room room_on_nodes(const node_set *nodes);

/* A size that the caches of these CPUs do not help with, if `room` leaves space for one. */
uint64_t room_beyond_caches(const struct topology *topology, const cpu_order *cpus,
                            struct room room);
