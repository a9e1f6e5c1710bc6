#include "machine/census.h"

#include "machine/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_PROCESSES = 32768
};

/* In order of pid, as /proc lists them, so that two of them compare in one pass. */
static struct roll {
    size_t count;
    struct {
        pid_t pid;
        uint32_t running_ms; /* wraps, which differences survive */
    } processes[MOST_PROCESSES];
} rolls[2];

struct census {
    const struct roll *before;
    struct roll *now;
    size_t compared;
    struct busy_process *busiest;
    size_t count, capacity;
    int cpu;
};

static bool outranks(const struct census *census, const struct busy_process *a,
                     const struct busy_process *b)
{
    bool a_here = a->cpu == census->cpu;
    bool b_here = b->cpu == census->cpu;
    return a_here != b_here ? a_here : a->running > b->running;
}

static void rank_process(struct census *census, const struct busy_process *process)
{
    size_t at = census->count;
    if (census->count < census->capacity)
        census->count++;
    for (; at > 0 && outranks(census, process, &census->busiest[at - 1]); at--)
        if (at < census->capacity)
            census->busiest[at] = census->busiest[at - 1];
    if (at < census->capacity)
        census->busiest[at] = *process;
}

static void count_process(struct census *census, pid_t pid)
{
    char path[32];
    char line[768];
    struct task_status status;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    if (!file_read(path, line, sizeof line) || !task_status_parse(line, &status))
        return;
    uint32_t running_ms = (uint32_t)((status.user + status.system) / MILLISECOND);
    census->now->processes[census->now->count].pid = pid;
    census->now->processes[census->now->count++].running_ms = running_ms;

    const struct roll *before = census->before;
    while (census->compared < before->count && before->processes[census->compared].pid < pid)
        census->compared++;
    if (census->compared < before->count && before->processes[census->compared].pid == pid)
        running_ms -= before->processes[census->compared].running_ms;
    if (running_ms == 0 || running_ms > INT32_MAX)
        return;
    struct busy_process process = {pid, status.cpu, "", running_ms * MILLISECOND};
    memcpy(process.name, status.name, sizeof process.name);
    rank_process(census, &process);
}

size_t census_take(struct busy_process *busiest, size_t capacity, int cpu)
{
    static size_t turn;
    static _Alignas(struct dirent64) char entries[16384];
    turn ^= 1;
    struct census census = {&rolls[!turn], &rolls[turn], 0, busiest, 0, capacity, cpu};
    census.now->count = 0;

    int directory = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return 0;
    pid_t self = getpid();
    for (long size; (size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size && census.now->count < MOST_PROCESSES;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
            if (pid > 0 && pid != self)
                count_process(&census, pid);
            at += entry->d_reclen;
        }
    }
    close(directory);
    return census.count;
}
