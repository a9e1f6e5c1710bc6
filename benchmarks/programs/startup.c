/*
 * `startup COMMAND...` notes the time and executes the command, which ends in `startup` alone. That
 * prints the milliseconds from then until its first collective is over, and its peak megabytes.
 */
#include "now.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STARTED "BENCHMARK_STARTED_NS"
/* Long enough for a tool to set up whatever it sets up late. */
#define WORK_MS 1200

static double peak_mb(void)
{
    char line[256];
    double kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            kilobytes = strtod(line + 6, NULL);
    fclose(status);
    return kilobytes * 1024 / 1e6;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        char now[32];
        snprintf(now, sizeof now, "%lld", now_ns());
        setenv(STARTED, now, 1);
        execvp(argv[1], argv + 1);
        perror(argv[1]);
        return 1;
    }
    const char *started = getenv(STARTED);
    if (!started)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start_ms = (double)(now_ns() - strtoll(started, NULL, 10)) / 1e6;
    for (int i = 0; i < WORK_MS; i++) {
        for (const long long end = now_ns() + 1000000; now_ns() < end;)
            continue;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    printf("figures %f %f\n", start_ms, peak_mb());
    return 0;
}
