/* Programs that end in odd ways, start others, and change their process. */
#include "writes.h"

#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void end_by(void)
{
    static char *const SHELL[] = {"sh", "-c", "echo $0 $WORD; exit 3", "replaced", NULL};
    static char *const ENVIRONMENT[] = {"WORD=given", NULL};
    const char *way = operands[0];
    write_bytes(open_written(), 5);
#define WAY(name, ...)       \
    if (!strcmp(way, #name)) \
    name(__VA_ARGS__)
    WAY(_exit, 3);
    WAY(_Exit, 3);
    WAY(quick_exit, 3);
    WAY(execv, "/bin/sh", SHELL);
    WAY(execve, "/bin/sh", SHELL, ENVIRONMENT);
    WAY(execvp, "sh", SHELL);
    WAY(execvpe, "sh", SHELL, ENVIRONMENT);
    WAY(execl, "/bin/sh", SHELL[0], SHELL[1], SHELL[2], SHELL[3], NULL);
    WAY(execle, "/bin/sh", SHELL[0], SHELL[1], SHELL[2], SHELL[3], NULL, ENVIRONMENT);
    WAY(execlp, "sh", SHELL[0], SHELL[1], SHELL[2], SHELL[3], NULL);
    WAY(fexecve, open("/bin/sh", O_PATH), SHELL, ENVIRONMENT);
    WAY(execveat, AT_FDCWD, "/bin/sh", SHELL, ENVIRONMENT, 0);
}

/* With an operand, it is killed afterwards. */
static void failed_exec(void)
{
    int file = open_written();
    write_bytes(file, 2);
    CHECK(execl("./missing", "missing", NULL) == -1 && errno == ENOENT);
    write_bytes(file, 3);
    if (operands[0])
        raise(SIGKILL);
}

static void await(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void busy(void)
{
    write_while_busy(open_written());
}

static void endless(void)
{
    for (int file = open_written();; usleep(1000))
        write_bytes(file, 1);
}

static void busy_child(void)
{
    int file = open_written();
    write_bytes(file, 1000);
    pid_t child = fork();
    if (child)
        await(child);
    else
        write_while_busy(file);
}

static void become_daemon(void)
{
    int file = open_written();
    write_bytes(file, 5);
    CHECK(daemon(1, 0) == 0);
    write_while_busy(file);
}

static void helpers(void)
{
    static char *const TRUE[] = {"true", NULL};
    int file = open_written();
    for (int round = 0; round < 400; round++) {
        char line[8];
        pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): under test
        if (!child)
            _exit(execl(round % 2 ? "/bin/true" : "./missing", "true", NULL) + 1);
        await(child);
        CHECK(posix_spawnp(&child, "true", NULL, NULL, TRUE, environ) == 0);
        await(child);
        CHECK(system("exit 4") == 4 << 8);       // NOLINT(cert-env33-c): under test
        FILE *pipe = popen("/bin/echo hi", "r"); // NOLINT(cert-env33-c)
        CHECK(fgets(line, sizeof line, pipe) && !strcmp(line, "hi\n") && pclose(pipe) == 0);
        write_bytes(file, 1);
    }
    CHECK(wait(NULL) == -1 && errno == ECHILD);
}

static void wander(void)
{
    int file = open_written();
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0 && clearenv() == 0);
    write_while_busy(file);
}

/* Descriptors are given out lowest first, and every one is this program's file for a while. */
static void take_descriptors(void)
{
    while (!is_worth_keeping()) {
        closefrom(STDERR_FILENO + 1);
        int file = open_written();
        CHECK(file == STDERR_FILENO + 1);
        for (int other = file + 1; other < 256; other++)
            CHECK(fcntl(other, F_GETFD) == -1 && dup2(file, other) == other);
        write_bytes(file, 1);
    }
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        dup2(STDERR_FILENO + 1, standard);
}

static void drop_root(void)
{
    enum {
        NOBODY = 65534
    };
    int file = open_written();
    write_while_busy(file);
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    write_bytes(file, 100);
}

/* Prints the outcome, since a machine may refuse it to a bare run as well. */
static void new_namespaces(void)
{
    int file = open_written();
    write_bytes(file, 2);
    printf("%d\n", setns(open("/proc/self/ns/mnt", O_RDONLY), 0) ? errno : 0);
    printf("%d\n", unshare(CLONE_NEWUSER) ? errno : 0);
    write_bytes(file, 3);
}

/* The kernel counts each thread's writes, so it tells whether the recorder wrote from this one. */
static void count_writes(void)
{
    char line[64];
    int file = open_written();
    write_while_busy(file);
    FILE *counts = fopen("/proc/thread-self/io", "r");
    while (counts && fgets(line, sizeof line, counts))
        if (!strncmp(line, "syscw:", strlen("syscw:")))
            fputs(line, stdout);
}

/* It sees any child end, also after main. */
static void tell_of_child(int number)
{
    _exit(number);
}

static void watch_children(void)
{
    signal(SIGCHLD, tell_of_child); // NOLINT(bugprone-signal-handler,cert-sig30-c)
    busy();
}

MAIN(CASE(end_by), CASE(failed_exec), CASE(busy), CASE(endless), CASE(busy_child),
     CASE(become_daemon), CASE(helpers), CASE(wander), CASE(take_descriptors), CASE(drop_root),
     CASE(new_namespaces), CASE(count_writes), CASE(watch_children))
