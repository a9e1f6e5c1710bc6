#include "bench/room.h"

#include "base/units.h"
#include "machine/file.h"
#include "machine/withheld.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    KIB = 1024,
    /* Data this many times the size of a cache is served by the next. */
    PAST_CACHE = 8,
    /* Half of the smallest first cache in use, for a machine that does not tell of its own. */
    SMALL_BYTES = 16 * KIB,
    /* A cache that resists streams keeps its size's worth of one, so STREAM's 4 is too few. */
    BEYOND_CACHES = 8,
    /* For machines that do not tell of all their caches. */
    LEAST_BEYOND_BYTES = 256 * KIB * KIB,
};

uint64_t room_in_caches(const struct topology *topology, const cpu_order *cpus, unsigned level)
{
    uint64_t bytes = 0;
    FOR_EACH (cache, &topology->caches) {
        bool used = false;
        FOR_EACH (cpu, &cache->cpus)
            used = used || (cache->level == level && cpu_order_has(cpus, *cpu));
        bytes += used ? cache->bytes : 0;
    }
    return bytes;
}

unsigned room_level(const struct topology *topology, const cpu_order *cpus, uint64_t bytes)
{
    for (unsigned level = 1; level <= MOST_LEVELS; level++)
        if (bytes <= room_in_caches(topology, cpus, level))
            return level;
    return 0;
}

uint64_t room_within(const struct topology *topology, const cpu_order *cpus, unsigned level)
{
    uint64_t own = room_in_caches(topology, cpus, level);
    uint64_t inner = room_in_caches(topology, cpus, level - 1);
    if (!own)
        return SMALL_BYTES * cpus->count;
    return inner ? lesser(inner + own / 2, PAST_CACHE * inner) : own / 2;
}

static void narrow(struct room *room, uint64_t bytes, const char *limit)
{
    if (bytes < room->bytes)
        *room = (struct room){bytes, limit};
}

/* What a cgroup's limit leaves, once the kernel has dropped its cached files. */
static uint64_t left_in_group(const char *folder, const char *limit_file, const char *used_key)
{
    char path[PATH_MAX], text[8192], *end;
    snprintf(path, sizeof path, "%s/%s", folder, limit_file);
    file_read_sys(path, text, sizeof text);
    uint64_t limit = strtoull(text, &end, 10), used = 0;
    if (end == text)
        return UINT64_MAX;
    snprintf(path, sizeof path, "%s/memory.stat", folder);
    file_read_sys(path, text, sizeof text);
    file_value(text, used_key, &used);
    return advance(used, limit);
}

struct room room_in_memory(void)
{
    struct room room = {UINT64_MAX};
    char text[8192];
    uint64_t kib;
    file_read("/proc/meminfo", text, sizeof text);
    if (file_value(text, "MemAvailable:", &kib))
        narrow(&room, kib * KIB, "available on this host");

    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        narrow(&room, limit.rlim_cur, "allowed by `ulimit -v`");

    char folder[PATH_MAX];
    if (!withheld_find_group("memory", folder, sizeof folder))
        return room;
    for (; strlen(folder) >= strlen("/sys/fs/cgroup"); *strrchr(folder, '/') = '\0')
        narrow(&room,
               lesser(left_in_group(folder, "memory.max", "anon "),
                      left_in_group(folder, "memory.limit_in_bytes", "total_rss ")),
               "left under the memory limit of this job's cgroup");
    return room;
}

static uint64_t left_on_node(size_t node)
{
    static const char *const RECLAIMABLE[] = {"MemFree", "Active(file)", "Inactive(file)"};
    char path[64], text[8192], key[64];
    snprintf(path, sizeof path, "/sys/devices/system/node/node%zu/meminfo", node);
    file_read_sys(path, text, sizeof text);
    uint64_t bytes = 0, kib;
    for (size_t i = 0; i < COUNT_OF(RECLAIMABLE); i++) {
        snprintf(key, sizeof key, "Node %zu %s:", node, RECLAIMABLE[i]);
        if (!file_value(text, key, &kib))
            return UINT64_MAX;
        bytes += kib * KIB;
    }
    return bytes;
}

struct room room_on_nodes(const node_set *nodes)
{
    struct room room = {0, "available there"};
    for (size_t node = 0; node < CPU_SETSIZE; node++)
        if (CPU_ISSET(node, nodes))
            room.bytes += lesser(left_on_node(node), UINT64_MAX - room.bytes);
    return room;
}

uint64_t room_beyond_caches(const struct topology *topology, const cpu_order *cpus,
                            struct room room)
{
    uint64_t caches = 0;
    for (unsigned level = 1; level <= MOST_LEVELS; level++)
        caches = greater(caches, room_in_caches(topology, cpus, level));
    uint64_t wanted = greater(BEYOND_CACHES * caches, LEAST_BEYOND_BYTES);
    return greater(lesser(wanted, room.bytes / 2), 2 * caches);
}
