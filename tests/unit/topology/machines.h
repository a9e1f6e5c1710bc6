/* Machines to replay. Each numbers its CPUs as Linux does: all cores, then their second threads. */
#pragma once

#include "check.h"
#include "topology/topology.h"

#include <stdlib.h>

/* 2 sockets of 4 cores of 2 threads; CPU c+8 is the sibling of c. */
#define TWO_SOCKETS "package:2 [numa] l3:1 core:4 pu:2(indexes=2*8:1*2)"

/* 2 sockets of 2 NUMA nodes of 3 cores of 2 threads; CPU c+12 is the sibling of c. */
#define SUB_NUMA "package:2 l3:1 group:2 [numa] core:3 pu:2(indexes=2*12:1*2)"

static inline struct topology *replay(const char *description, const char *cpuset)
{
    struct error error;
    struct topology *topology =
        topology_load((struct topology_request){.input = description, .cpuset = cpuset}, &error);
    if (!topology)
        fail_msg("%s", error.message);
    return topology;
}

static inline void assert_cpus(const cpu_order *cpus, const char *expected)
{
    char *text = cpu_order_text(cpus);
    assert_string_equal(text, expected);
    free(text);
}
