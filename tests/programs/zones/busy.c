/*
 * Threads run through functions until the file `stop` exists, and check every result. The first
 * thread prints a line, with the time, whenever the code of f_frame changes.
 */
#include "../guest/cases.h"
#include "counted.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool stopping;

KEPT long f_leaf(long n)
{
    return 3 * n + 1;
}

KEPT long f_frame(long a, long b, long c)
{
    long first = f_leaf(a);
    AFTERWARDS();
    long second = f_leaf(b);
    AFTERWARDS();
    return first + second + f_leaf(c) + a;
}

static long (*volatile entry)(long, long, long) = f_frame;

static void *run_through(void *unused)
{
    for (long n = 0; !stopping; n++)
        CHECK(entry(n, 1, 2) == 4 * n + 12);
    return unused;
}

int main(void)
{
    pthread_t team[2];
    char original[32];
    memcpy(original, (void *)f_frame, sizeof original);
    for (int i = 0; i < 2; i++)
        pthread_create(&team[i], NULL, run_through, NULL);
    for (int was_changed = 0; access("stop", F_OK) != 0; usleep(2000)) {
        int is_changed = memcmp(original, (void *)entry, sizeof original) != 0;
        if (is_changed != was_changed)
            dprintf(STDOUT_FILENO, "%s %f\n", is_changed ? "changed" : "restored",
                    seconds_on(CLOCK_REALTIME));
        was_changed = is_changed;
    }
    stopping = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(team[i], NULL);
    return 0;
}
