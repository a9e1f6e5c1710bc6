/*
 * Preloaded, it gives the recorder alone a wrong time of day: $AHEAD_MS ahead on the host node3,
 * and set back by a day on every host once the file that $STEP names exists.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    Dl_info caller;
    struct utsname host;
    if (clock_id != CLOCK_REALTIME || !dladdr(__builtin_return_address(0), &caller) ||
        !strstr(caller.dli_fname, "librubato") || uname(&host) != 0)
        return result;
    const char *step = getenv("STEP");
    const char *ahead = strcmp(host.nodename, "node3") == 0 ? getenv("AHEAD_MS") : NULL;
    long long time_ns =
        tp->tv_sec * 1000000000LL + tp->tv_nsec + (ahead ? strtoll(ahead, NULL, 10) * 1000000 : 0);
    *tp = (struct timespec){time_ns / 1000000000, time_ns % 1000000000};
    tp->tv_sec -= step && access(step, F_OK) == 0 ? 86400 : 0;
    return result;
}
