/*
 * A child that executes a program always ends with SIGCHLD, so the reader is the child of a
 * go-between, which ends with no signal. Both share the program's memory, so that a large program
 * is not copied, and make system calls directly, since other tools' wrappers do not expect them.
 */
#include "recorder/finish.h"

#include "base/units.h"
#include "machine/variables.h"
#include "recorder/arena.h"
#include "recorder/helper.h"
#include "recorder/module.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define READER "/../libexec/rubato/rubato-read"

/* Lines of a large binary take a second or two. After this the reader is killed. */
static const nanoseconds PATIENCE = 10 * SECOND;
static const nanoseconds PAUSE = MILLISECOND;

struct errand {
    char program[PATH_MAX + sizeof READER];
    const char *arguments[5];
    char **environment;
    _Alignas(16) char stacks[2][16 << 10];
};

static const char *library;

void finish_prepare(void)
{
    const struct module *own =
        variable_text(FINISHES_VARIABLE) ? NULL : module_at((uintptr_t)finish_prepare);
    library = own ? own->row.path : NULL;
}

static char **environment_without_preload(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **kept = arena_take((count + 1) * sizeof *kept);
    for (size_t from = 0, to = 0; kept && from < count; from++)
        if (strncmp(environ[from], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            kept[to++] = environ[from];
    return kept;
}

/* Through the descriptor's name, since the preloaded path may be a link into the install. */
static bool find_reader(char *path)
{
    char link[32];
    long descriptor = syscall(SYS_openat, AT_FDCWD, library, O_PATH | O_CLOEXEC);
    snprintf(link, sizeof link, "/proc/self/fd/%ld", descriptor);
    long length = syscall(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    char *slash = length > 0 ? strrchr(path, '/') : NULL;
    if (slash)
        memcpy(slash, READER, sizeof READER);
    return slash;
}

static int become_reader(void *argument)
{
    const struct errand *errand = argument;
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    return (int)syscall(SYS_execve, errand->program, errand->arguments, errand->environment);
}

static bool ends_within(pid_t child, nanoseconds time)
{
    for (nanoseconds waited = 0; waited < time; waited += PAUSE) {
        if (syscall(SYS_wait4, child, NULL, WNOHANG, NULL) != 0)
            return true;
        syscall(SYS_nanosleep, &(struct timespec){0, (long)PAUSE}, NULL);
    }
    return false;
}

static int go_between(void *argument)
{
    struct errand *errand = argument;
    if (!helper_leave_descriptors_behind())
        return 0;
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    if (!find_reader(errand->program))
        return 0;
    pid_t reader = clone(become_reader, errand->stacks[1] + sizeof errand->stacks[1],
                         CLONE_VM | CLONE_VFORK | SIGCHLD, errand);
    if (reader > 0 && !ends_within(reader, PATIENCE)) {
        syscall(SYS_kill, reader, SIGKILL);
        ends_within(reader, PATIENCE / 10);
    }
    return 0;
}

void finish_recording(const char *directory)
{
    struct errand *errand = library ? arena_take(sizeof *errand) : NULL;
    if (!errand || !(errand->environment = environment_without_preload()))
        return;
    memcpy(errand->arguments, (const char *[]){"rubato", "finish", "--quiet", directory, NULL},
           sizeof errand->arguments);
    pid_t child = clone(go_between, errand->stacks[0] + sizeof errand->stacks[0],
                        CLONE_VM | CLONE_VFORK, errand);
    if (child > 0)
        syscall(SYS_wait4, child, NULL, __WCLONE, NULL);
}
