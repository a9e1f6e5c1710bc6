/* /proc/self/numa_maps would be exact, but it walks every page table with the mappings locked. */
#include "machine/numa.h"

#include "base/cpu_list.h"
#include "machine/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SMALLEST_MAPPING = 1 << 20,
    MOST_MAPPINGS = 256,
    SAMPLES = 32, /* of each */
};

/* Sets of nodes are written like sets of CPUs. */
struct survey {
    cpu_set_t remote_nodes;
    unsigned mappings;
    uint64_t bytes, remote_bytes;
};

static char text[8192];

static bool read_list(const char *path, cpu_set_t *set)
{
    file_read_sys(path, text, sizeof text);
    return cpu_list_parse(text, set);
}

static bool find_remote_nodes(const cpu_set_t *cpus, cpu_set_t *nodes)
{
    if (!read_list("/sys/devices/system/node/has_cpu", nodes) || CPU_COUNT(nodes) < 2)
        return false;
    for (size_t node = 0; node < CPU_SETSIZE; node++) {
        if (!CPU_ISSET(node, nodes))
            continue;
        char path[64];
        cpu_set_t shared;
        snprintf(path, sizeof path, "/sys/devices/system/node/node%zu/cpulist", node);
        if (!read_list(path, &shared))
            return false;
        CPU_AND(&shared, &shared, cpus);
        if (CPU_COUNT(&shared))
            CPU_CLR(node, nodes);
    }
    return true;
}

/* Without target nodes, move_pages only says where pages are, and brings none in. */
static void sample_mapping(struct survey *survey, const char *line)
{
    char *rest;
    uintptr_t start = strtoul(line, &rest, 16);
    uintptr_t size = strtoul(rest + 1, &rest, 16) - start;
    if (size < SMALLEST_MAPPING || strncmp(rest, " rw-p", strlen(" rw-p")) != 0)
        return;
    uintptr_t pages[SAMPLES];
    int nodes[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        pages[i] = start + size / SAMPLES * i;
    survey->mappings++;
    if (syscall(SYS_move_pages, 0, (size_t)SAMPLES, pages, NULL, nodes, 0) != 0)
        return;
    for (size_t i = 0; i < SAMPLES; i++) {
        if (nodes[i] < 0)
            continue;
        survey->bytes += size / SAMPLES;
        if (CPU_ISSET((size_t)nodes[i], &survey->remote_nodes))
            survey->remote_bytes += size / SAMPLES;
    }
}

bool numa_remote_permille(const cpu_set_t *cpus, uint64_t *permille)
{
    struct survey survey = {0};
    if (!find_remote_nodes(cpus, &survey.remote_nodes))
        return false;
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return false;
    size_t kept = 0;
    for (ssize_t size; survey.mappings < MOST_MAPPINGS &&
                       (size = read(maps, text + kept, sizeof text - 1 - kept)) > 0;) {
        text[kept + (size_t)size] = '\0';
        char *line = text;
        for (char *end; (end = strchr(line, '\n')); line = end + 1)
            sample_mapping(&survey, line);
        kept = strlen(line);
        memmove(text, line, kept);
    }
    close(maps);
    *permille = survey.bytes ? survey.remote_bytes * 1000 / survey.bytes : 0;
    return survey.bytes > 0;
}
