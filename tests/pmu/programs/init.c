/*
 * The guest's first process. It runs its arguments under `rubato run` as an ordinary user, prints
 * every file that this leaves as a line of "file PATH HEX", and turns the machine off.
 * With BARE set, it runs them without `rubato run`.
 * With NEIGHBOUR set, a process called "hog" is busy during the run's stretch.
 */
#include "stretch.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    USER = 1000,
    MOST_WORDS = 32
};

static void must(int succeeded, const char *what)
{
    if (!succeeded) {
        perror(what);
        _exit(EXIT_FAILURE);
    }
}

static void become_hog(void)
{
    double start = now_s();
    prctl(PR_SET_NAME, "hog");
    usleep((useconds_t)(STRETCH_START_S * 1e6));
    while (now_s() < start + STRETCH_END_S)
        ;
    pause();
}

static void become_run(int count, char **command)
{
    const char *words[MOST_WORDS] = {"/rubato/bin/rubato", "run", "-o", "run.rubato", "--"};
    must(count < MOST_WORDS - 5, "too many arguments");
    memcpy(words + 5, command, (size_t)count * sizeof *command);
    must(setgid(USER) == 0 && setuid(USER) == 0, "setuid");
    must(dup2(creat("stdout", 0644), STDOUT_FILENO) >= 0, "stdout");
    must(dup2(creat("stderr", 0644), STDERR_FILENO) >= 0, "stderr");
    closefrom(STDERR_FILENO + 1);
    const char **chosen = getenv("BARE") ? words + 5 : words;
    must(execv(chosen[0], (char **)chosen) == 0, chosen[0]);
}

static int print_file(const char *path, const struct stat *status, int kind)
{
    (void)status;
    if (kind != FTW_F)
        return 0;
    FILE *file = fopen(path, "r");
    must(file != NULL, path);
    printf("file %s ", path);
    for (int byte; (byte = getc(file)) != EOF;)
        printf("%02x", byte);
    printf("\n");
    return fclose(file);
}

int main(int argc, char **argv)
{
    static const char *const MOUNTS[][2] = {
        {"proc", "/proc"}, {"sysfs", "/sys"}, {"devtmpfs", "/dev"}, {"tmpfs", "/out"}};
    for (size_t i = 0; i < sizeof MOUNTS / sizeof *MOUNTS; i++) {
        mkdir(MOUNTS[i][1], 0755);
        must(mount(MOUNTS[i][0], MOUNTS[i][1], MOUNTS[i][0], 0, NULL) == 0, MOUNTS[i][1]);
    }
    must(chdir("/out") == 0, "/out");

    if (getenv("NEIGHBOUR") && fork() == 0)
        become_hog();
    pid_t run = fork();
    if (run == 0)
        become_run(argc - 1, argv + 1);
    int status;
    must(waitpid(run, &status, 0) == run, "waitpid");

    must(ftw(".", print_file, 4) == 0, "ftw");
    printf("status %d\n", status);
    fflush(stdout);
    return reboot(RB_POWER_OFF);
}
