/* rubato observe: the observer of `run --blocked`, with its listening socket as standard input. */
#include "cli/command.h"
#include "observer/observer.h"

#include <stdlib.h>
#include <unistd.h>

int command_observe(int argc, char **argv)
{
    struct error error;
    if (argc != 2 || argv[1][0] != '/') {
        command_message("`rubato run --blocked` starts the observer by itself");
        return EXIT_USAGE;
    }
    return observer_serve(argv[1], STDIN_FILENO, &error) ? EXIT_SUCCESS
                                                         : command_message("%s", error.message);
}
