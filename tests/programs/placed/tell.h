/* Prints "LABEL NUMBER CPUS" for a thread, with the CPUs as the kernel lists them. */
#pragma once

#include <stdio.h>

static inline void tell_of(const char *status_path, const char *label, long number)
{
    char line[4096], cpus[4096] = "?";
    FILE *status = fopen(status_path, "r");
    while (status && fgets(line, sizeof line, status))
        sscanf(line, "Cpus_allowed_list: %4095s", cpus);
    if (status)
        fclose(status);
    printf("%s %ld %s\n", label, number, cpus);
    fflush(stdout);
}

static inline void tell(const char *label, long number)
{
    tell_of("/proc/thread-self/status", label, number);
}
