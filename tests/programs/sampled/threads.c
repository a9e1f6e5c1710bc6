/*
 * threads COUNT PAGES MILLISECONDS [HOW]: that many threads, one after another, each fault that
 * many pages and sleep that long. Then it prints its lowest free descriptor, and ends as HOW says.
 */
#include "faults.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static void *work(void *context)
{
    char **argv = context;
    fault_pages(strtoul(argv[2], NULL, 10));
    usleep((useconds_t)strtoul(argv[3], NULL, 10) * 1000);
    return NULL;
}

int main(int argc, char **argv)
{
    const char *how = argc > 4 ? argv[4] : "";
    if (!strcmp(how, "close"))
        closefrom(3);
    if (!strcmp(how, "fork") && fork() > 0)
        return wait(NULL) < 0;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, argv) || pthread_join(thread, NULL))
            return 1;
    }
    printf("%d\n", dup(STDOUT_FILENO));
    if (!strcmp(how, "kill"))
        raise(SIGKILL);
    return 0;
}
