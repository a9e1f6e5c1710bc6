/*
 * Prints "ready", then the number of each signal that arrives and who sent it, until SIGTERM.
 * The sender is "parent" or "other".
 */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("ready %d %d\n", getpid(), getppid());
    siginfo_t signal = {0};
    while (signal.si_signo != SIGTERM)
        if (sigwaitinfo(&all, &signal) > 0)
            printf("%d %s\n", signal.si_signo, signal.si_pid == getppid() ? "parent" : "other");
    return 0;
}
