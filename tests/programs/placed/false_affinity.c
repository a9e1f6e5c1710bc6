/* Preloaded, it makes a program believe that it may use the CPUs in FALSE_AFFINITY: "0,1,5". */
#include <sched.h>
#include <stdlib.h>

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
    (void)pid;
    CPU_ZERO_S(cpusetsize, cpuset);
    for (char *at = getenv("FALSE_AFFINITY"); at && *at; at += *at == ',')
        CPU_SET_S(strtoul(at, &at, 10), cpusetsize, cpuset);
    return 0;
}
