/*
 * steps FIRST SECOND [EVENT]: alternates two computations of that many instructions, and prints
 * how many steps it took. EVENT is what happens during the stretch. Exits with 0 if unharmed.
 */
#include "compute.h"
#include "one_rank.h"
#include "stretch.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DESCRIPTORS = 1024,
    RIVALS = 7, /* with the recorder's two, more events than the CPU has counters */
    SAMPLE_PERIOD_NS = 50000
};

static long scale = 1;
static int events[RIVALS];
static pid_t child = -1;
static int pipe_ends[2];

static void must(bool succeeded, const char *what)
{
    if (!succeeded) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static void double_work(void)
{
    scale = 2;
}

static void usual_work(void)
{
    scale = 1;
}

static int open_event(struct perf_event_attr attributes)
{
    attributes.size = sizeof attributes;
    attributes.exclude_kernel = 1;
    int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    must(event >= 0, "perf_event_open");
    return event;
}

/* The interrupts cost this thread time on its CPU, and no instruction in user mode. */
static void start_sampling(void)
{
    events[0] = open_event((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                                    .sample_period = SAMPLE_PERIOD_NS});
}

static void start_rivals(void)
{
    for (int i = 0; i < RIVALS; i++)
        events[i] = open_event((struct perf_event_attr){.type = PERF_TYPE_HARDWARE,
                                                        .config = PERF_COUNT_HW_INSTRUCTIONS});
}

static void close_events(void)
{
    for (int i = 0; i < RIVALS && events[i]; i++)
        close(events[i]);
}

static void close_all(void)
{
    closefrom(STDERR_FILENO + 1);
}

/* Every number then names a pipe with one byte in it, which only the program may take. */
static void replace_all(void)
{
    close_all();
    must(pipe2(pipe_ends, O_NONBLOCK) == 0 && write(pipe_ends[1], "x", 1) == 1, "pipe");
    for (int number = pipe_ends[1] + 1; number < DESCRIPTORS; number++)
        must(dup2(pipe_ends[0], number) == number, "dup2");
}

static void check_replaced(void)
{
    char bytes[2];
    must(read(pipe_ends[0], bytes, sizeof bytes) == 1, "the pipe has lost its byte");
    for (int number = 0; number < DESCRIPTORS; number++)
        must(fcntl(number, F_GETFD) >= 0, "a descriptor was closed");
}

static void fork_now(void)
{
    must((child = fork()) >= 0, "fork");
}

static void fork_within_call(void)
{
    within_barrier = fork_now;
}

static void fork_without_handlers(void)
{
    must((child = _Fork()) >= 0, "_Fork");
}

static void check_child(void)
{
    int status;
    if (child == 0)
        _exit(EXIT_SUCCESS);
    must(waitpid(child, &status, 0) == child && status == 0, "the child died");
}

static void nothing(void)
{
}

static const struct event {
    const char *name;
    void (*start)(void), (*end)(void);
} EVENTS[] = {
    {"nothing", nothing, nothing},
    {"more-work", double_work, usual_work},
    {"interrupts", start_sampling, close_events},
    {"rival-events", start_rivals, close_events},
    {"close-all", close_all, nothing},
    {"replace-all", replace_all, check_replaced},
    {"fork", fork_now, check_child},
    {"fork-within-call", fork_within_call, check_child},
    {"fork-without-handlers", fork_without_handlers, check_child},
};

static const struct event *find_event(const char *name)
{
    for (size_t i = 0; i < sizeof EVENTS / sizeof *EVENTS; i++)
        if (!strcmp(EVENTS[i].name, name))
            return &EVENTS[i];
    exit(2);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    long first = strtol(argv[1], NULL, 10);
    long second = strtol(argv[2], NULL, 10);
    const struct event *event = find_event(argc > 3 ? argv[3] : "nothing");
    double start = now_s();
    bool happening = false;
    long steps = 0;

    MPI_Init(&argc, &argv);
    for (double time; (time = now_s() - start) < RUN_S; steps++) {
        if (happening != (time >= STRETCH_START_S && time < STRETCH_END_S)) {
            (happening ? event->end : event->start)();
            happening = !happening;
        }
        MPI_Barrier(MPI_COMM_WORLD); /* @first */
        compute(first * scale);
        MPI_Barrier(MPI_COMM_WORLD); /* @second */
        compute(second * scale);
    }
    printf("%ld\n", steps);
    return MPI_Finalize();
}
