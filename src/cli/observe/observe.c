/* rubato observe: the observer of `run --blocked`, with its listening socket as standard input. */
#include "cli/command.h"
#include "observer/observer.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

/* A launcher waits for its ranks' pipes to close. Older glibc has no `closefrom`. */
static void close_inherited(void)
{
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(listing))
            close(descriptor);
    }
    closedir(listing);
}

int command_observe(int argc, char **argv)
{
    struct error error;
    if (argc != 2 || argv[1][0] != '/') {
        command_message("`rubato run --blocked` starts the observer by itself");
        return EXIT_USAGE;
    }
    close_inherited();
    return observer_serve(argv[1], STDIN_FILENO, &error) ? EXIT_SUCCESS
                                                         : command_message("%s", error.message);
}
