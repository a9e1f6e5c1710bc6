#include "machine/withheld.h"

#include "base/hash.h"
#include "machine/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Holds the per-CPU lines of /proc/stat for 1,500 CPUs; they come first. */
static char text[128 * 1024];

static bool lists(const char *controllers, size_t length, const char *name)
{
    for (size_t at = 0; at < length; at += strcspn(controllers + at, ",:") + 1)
        if (strcspn(controllers + at, ",:") == strlen(name) &&
            !strncmp(controllers + at, name, strlen(name)))
            return true;
    return false;
}

/* A version 1 controller has the resource if there is one; otherwise the unified hierarchy has. */
bool withheld_find_group(const char *controller, char *path, size_t capacity)
{
    file_read("/proc/self/cgroup", text, sizeof text);
    bool found = false;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        bool version_1 = lists(controllers, (size_t)(group - controllers), controller);
        if (version_1 || group == controllers) {
            snprintf(path, capacity, "/sys/fs/cgroup%s%s%s", version_1 ? "/" : "",
                     version_1 ? controller : "", group[2] ? group + 1 : "");
            found = true;
        }
        if (version_1)
            break;
    }
    return found;
}

bool withheld_by_cgroup(struct throttling *throttling)
{
    static const char FILE_NAME[] = "/cpu.stat";
    static char path[1000];
    if (!withheld_find_group("cpu", path, sizeof path - sizeof FILE_NAME))
        return false;
    *throttling = (struct throttling){.group = hash_text(path, 0)};

    bool readable = false;
    for (char *end = path + strlen(path); end >= path + strlen("/sys/fs/cgroup");
         end = strrchr(path, '/')) {
        memcpy(end, FILE_NAME, sizeof FILE_NAME);
        readable |= file_read_sys(path, text, sizeof text) > 0;
        *end = '\0';
        uint64_t time;
        if (file_value(text, "throttled_usec", &time))
            throttling->time += time * MICROSECOND;
        else if (file_value(text, "throttled_time", &time))
            throttling->time += time;
    }
    return readable;
}

bool withheld_by_host(struct host_times *times)
{
    enum {
        IDLE = 4,
        IO_WAIT = 5,
        STEAL = 8
    };
    file_read("/proc/stat", text, sizeof text);
    nanoseconds tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    times->busy = times->cpus = 0;
    for (char *at = text; (at = strstr(at, "\ncpu")); times->cpus++) {
        size_t cpu = strtoul(at + strlen("\ncpu"), &at, 10);
        for (int column = 1; column <= STEAL; column++) {
            nanoseconds time = strtoull(at, &at, 10) * tick;
            if (column != IDLE && column != IO_WAIT)
                times->busy += time;
            if (column == STEAL && cpu < HOST_CPUS_LIMIT)
                times->stolen[cpu] = time;
        }
    }
    return times->cpus > 0;
}
