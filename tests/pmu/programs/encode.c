/* Prints the code of each event that is named, or why it has none. */
#include "machine/event_name.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static struct named_event event;
    for (int i = 1; i < argc; i++) {
        struct error error;
        if (event_resolve(argv[i], &event, &error))
            printf("%lx\n", event.codes[0].config[0]);
        else
            puts(error.message);
    }
    return 0;
}
