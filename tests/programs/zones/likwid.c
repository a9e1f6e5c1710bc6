/* Uses LIKWID's marker API as its manual has it. */
#define LIKWID_PERFMON
#include <likwid-marker.h>

#include <stdio.h>

int main(void)
{
    LIKWID_MARKER_INIT;
    LIKWID_MARKER_REGISTER("triad");
    for (int pass = 0; pass < 12; pass++) {
        if (pass == 2) /* warmed up */
            LIKWID_MARKER_RESET("triad");
        LIKWID_MARKER_START("triad");
        LIKWID_MARKER_STOP("triad");
    }
    printf("%d\n", LIKWID_MARKER_START("last"));
    printf("%d\n", LIKWID_MARKER_STOP("last"));
    LIKWID_MARKER_CLOSE;
    return 0;
}
