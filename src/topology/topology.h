/* A machine's CPUs, caches, memories and GPUs, and the domains by which expressions name them. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "machine/pin_variables.h"

#include <stdint.h>

/* The system's CPU numbers, in an order that matters; one may repeat. Its owner frees `items`. */
typedef ARRAY(unsigned) cpu_order;

/* A hardware thread. All but `number` count from 0 over the whole machine. */
struct cpu {
    unsigned number; /* the system's */
    unsigned core;
    unsigned thread; /* within its core */
    unsigned kind;   /* of core */
    bool allowed;    /* by the job's cpuset and this process's affinity */
};

/* Each kind is the letter that starts the names of its domains. */
enum domain_kind {
    DOMAIN_NODE = 'N',
    DOMAIN_SOCKET = 'S',
    DOMAIN_DIE = 'D',
    DOMAIN_CACHE = 'C',
    DOMAIN_MEMORY = 'M',
    DOMAIN_GPU = 'G', /* the CPUs nearest to one */
};

struct domain {
    char name[12];
    enum domain_kind kind;
    unsigned index;
    cpu_order all;  /* the threads of a core adjacent */
    cpu_order cpus; /* the allowed ones of these, perhaps none */
    size_t cores;   /* that have one of those */
};

/* One data or unified cache. */
struct cache {
    unsigned level;
    uint64_t bytes;
    unsigned line_bytes, ways; /* 0 if unknown */
    cpu_order cpus;
};

/* A NUMA node. Domain Mi is `memories.items[i]`. */
struct memory {
    unsigned number; /* the system's */
    uint64_t bytes;  /* 0 if unknown */
    bool allowed;
};

/* Domain Gi is `gpus.items[i]`. */
struct installed_gpu {
    char address[16]; /* on the PCI bus */
    char name[96];
};

struct core_kind {
    char name[32];        /* may be empty */
    uint64_t greatest_hz; /* 0 if unknown */
};

struct topology {
    char model[128];        /* of the processor; may be empty */
    bool replayed;          /* it describes another machine */
    ARRAY(struct cpu) cpus; /* by number */
    size_t cores;
    ARRAY(struct domain) domains; /* N, then by kind */
    ARRAY(struct cache) caches;   /* by level */
    ARRAY(struct memory) memories;

    /* These are filled only for a `detailed` request. */
    uint64_t *distances;           /* from memory i to j at [i * count + j]; null if unknown */
    ARRAY(struct core_kind) kinds; /* slowest first; empty unless cores differ */
    ARRAY(struct installed_gpu) gpus;
};

/* Zeroed, it asks for this machine, or the one under RUBATO_SYSROOT. */
struct topology_request {
    const char *input;   /* an hwloc XML file, a synthetic description, or a root with a /sys */
    const char *cpuset;  /* a list of CPUs; no others are allowed */
    bool detailed;       /* takes longer */
    bool without_caches; /* or their domains, which is quicker */
    bool any_affinity;   /* this process's affinity forbids nothing; only its cgroup does */
};

/* Returns null on failure. It changes the environment meanwhile, so no other thread may run. */
struct topology *topology_load(struct topology_request request, struct error *error);

/* The same machine as hwloc's XML, for `input`. The caller frees it; null on failure. */
char *topology_xml(struct topology_request request, struct error *error);

void topology_free(struct topology *topology);

/* Each of these returns null if there is none. */
const struct cpu *topology_cpu(const struct topology *topology, unsigned number);
const struct domain *topology_domain(const struct topology *topology, const char *name);
const struct domain *topology_domain_of(const struct topology *topology, enum domain_kind kind,
                                        unsigned cpu);
const struct cache *topology_cache_of(const struct topology *topology, unsigned level,
                                      unsigned cpu);

size_t topology_count(const struct topology *topology, enum domain_kind kind);

/* The allowed CPUs of a domain: a thread of each core, then the next of each. The caller's. */
cpu_order topology_cores_first(const struct topology *topology, const struct domain *domain);

bool cpu_order_has(const cpu_order *order, unsigned cpu);

/* "0,8,1,9", and the same as a set: "0-1,8-9". The caller frees them. */
char *cpu_order_text(const cpu_order *order);
char *cpu_order_ranges(const cpu_order *order);
