/*
 * Stands in for libpapi.so on a machine without counters. Every preset counts the thread's minor
 * faults, and like PAPI it runs one set at a time for a thread.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NO_EVENT = -7,
    IS_RUNNING = -10,
    MOST_SETS = 64,
};

static struct set {
    pid_t thread;
    int events, running;
} sets[MOST_SETS];
static int set_count;

#define IDLE(name, result) \
    long PAPI_##name(void) \
    {                      \
        return result;     \
    }

IDLE(library_init, 1)
IDLE(thread_init, 0)
IDLE(register_thread, 0)
IDLE(unregister_thread, 0)
IDLE(strerror, (long)"an error of the stand-in")
IDLE(event_code_to_name, NO_EVENT)
IDLE(query_event, 0)
IDLE(get_event_component, 0)
IDLE(num_components, 1)
IDLE(enum_event, NO_EVENT)
IDLE(enum_cmp_event, NO_EVENT)
IDLE(assign_eventset_component, 0)
IDLE(set_opt, 0)
IDLE(cleanup_eventset, 0)
IDLE(destroy_eventset, 0)

int PAPI_event_name_to_code(const char *name, int *code)
{
    *code = -1;
    return strncmp(name, "PAPI_", strlen("PAPI_")) ? NO_EVENT : 0;
}

int PAPI_create_eventset(int *set)
{
    *set = __atomic_fetch_add(&set_count, 1, __ATOMIC_SEQ_CST) % MOST_SETS;
    sets[*set] = (struct set){gettid()};
    return 0;
}

int PAPI_attach(int set, unsigned long thread)
{
    sets[set].thread = (pid_t)thread;
    return 0;
}

int PAPI_add_named_event(int set)
{
    sets[set].events++;
    return 0;
}

int PAPI_start(int set)
{
    for (int other = 0; other < MOST_SETS; other++)
        if (sets[other].running && sets[other].thread == sets[set].thread)
            return IS_RUNNING;
    sets[set].running = 1;
    return 0;
}

int PAPI_stop(int set)
{
    return sets[set].running = 0;
}

int PAPI_read(int set, long long *values)
{
    char path[64], word[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", sets[set].thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return NO_EVENT;
    for (int field = 0; field < 10 && fscanf(file, "%31s", word) == 1;)
        field++;
    fclose(file);
    for (int i = 0; i < sets[set].events; i++)
        values[i] = strtoll(word, NULL, 10);
    return 0;
}
