#include "machine/ancestry.h"

#include "base/array.h"
#include "base/hash.h"
#include "machine/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    NAME_FIELD = 2,
    PARENT_FIELD = 4,
    START_FIELD = 22,
    CPU_FIELD = 39,
};

static uint64_t stat_field(const char *name_end, int field)
{
    const char *at = name_end;
    for (int i = NAME_FIELD; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

bool ancestor_read(pid_t pid, struct ancestor *ancestor)
{
    char path[32], text[768];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    file_read(path, text, sizeof text);
    const char *name = strchr(text, '('), *end = strrchr(text, ')');
    if (!name || !end)
        return false;
    *ancestor =
        (struct ancestor){pid, (pid_t)stat_field(end, PARENT_FIELD), stat_field(end, START_FIELD)};
    snprintf(ancestor->name, sizeof ancestor->name, "%.*s", (int)(end - name - 1), name + 1);
    ancestor->cpu = (int)stat_field(end, CPU_FIELD);
    ancestor->ended = strncmp(end, ") Z", 3) == 0;
    return true;
}

uint64_t ancestor_identity(const struct ancestor *ancestor)
{
    char boot[64];
    file_read("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    uint64_t words[] = {(uint64_t)ancestor->pid, ancestor->start_ticks};
    return hash_bytes(words, sizeof words, hash_text(boot, 0));
}

/* An environment can be far larger than a stack, so it passes through a small buffer. */
static bool scan_environment(int descriptor, const char *name, char *value, size_t capacity)
{
    size_t length = strlen(name), column = 0;
    bool matches = true;
    char buffer[2048];
    for (ssize_t size; (size = read(descriptor, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + size; at++) {
            if (matches && column > length) {
                if (column - length > capacity)
                    return false;
                value[column - length - 1] = *at;
                if (!*at)
                    return true;
            } else if (matches) {
                matches = *at == (column < length ? name[column] : '=');
            }
            column = *at ? column + 1 : 0;
            matches |= !*at;
        }
    }
    return false;
}

bool ancestor_variable(pid_t pid, const char *name, char *value, size_t capacity)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool found = scan_environment(descriptor, name, value, capacity);
    close(descriptor);
    return found;
}

struct ancestor ancestor_topmost(const char *variable)
{
    struct ancestor top = {getpid()};
    ancestor_read(top.pid, &top);
    const char *ours = variable ? getenv(variable) : NULL;
    char theirs[PATH_MAX];
    while (ours && ancestor_variable(top.parent, variable, theirs, sizeof theirs) &&
           strcmp(ours, theirs) == 0)
        if (!ancestor_read(top.parent, &top))
            break;
    return top;
}

/* Shells keep PWD true for what they start. Other parents pass on whatever they inherited. */
static bool started_by_shell(const struct ancestor *ancestor)
{
    static const char *const SHELLS[] = {"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish"};
    char link[32], program[256] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", ancestor->parent);
    const char *slash =
        readlink(link, program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    for (size_t i = 0; slash && i < COUNT_OF(SHELLS); i++)
        if (strcmp(slash + 1, SHELLS[i]) == 0)
            return true;
    return false;
}

bool ancestor_directory(const struct ancestor *ancestor, char *path, size_t capacity)
{
    if (ancestor->pid == getpid())
        return getcwd(path, capacity);
    if (started_by_shell(ancestor) && ancestor_variable(ancestor->pid, "PWD", path, capacity) &&
        path[0] == '/')
        return true;
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/cwd", ancestor->pid);
    ssize_t length = readlink(link, path, capacity);
    if (length <= 0 || (size_t)length == capacity)
        return false;
    path[length] = '\0';
    return true;
}
