/* Calls a function of a known number of instructions. With a request, it first adds that itself. */
#include "compute.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) void f_known(long instructions)
{
    compute(instructions);
}

int main(int argc, char **argv)
{
    FILE *control = argc > 3 ? fopen("run.rubato/control", "a") : NULL;
    if (control) {
        fprintf(control, "add %s\n", argv[3]);
        fclose(control);
        sleep(2);
    }
    for (long calls = strtol(argv[1], NULL, 10); calls--;) {
        f_known(strtol(argv[2], NULL, 10));
        compute(100000);
    }
    return 0;
}
