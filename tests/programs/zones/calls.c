/* The ways in which C programs enter and leave functions. Those to probe are named f_*. */
#include "../guest/cases.h"
#include "counted.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

KEPT long f_fibonacci(int n)
{
    COUNT();
    long sum = n < 2 ? n : f_fibonacci(n - 1) + f_fibonacci(n - 2);
    AFTERWARDS();
    return sum;
}

KEPT int f_odd(int n);
KEPT int f_even(int n)
{
    COUNT();
    return n ? f_odd(n - 1) : 1;
}

KEPT int f_odd(int n)
{
    COUNT();
    return n ? f_even(n - 1) : 0;
}

KEPT void f_down(int n);
KEPT void f_deep(int n)
{
    COUNT();
    f_down(n);
    AFTERWARDS();
}

KEPT void f_down(int n)
{
    COUNT();
    if (n)
        f_deep(n - 1);
    AFTERWARDS();
}

static void *recurse(void *unused)
{
    CHECK(f_fibonacci(22) == 17711);
    CHECK(f_even(5000));
    f_deep(1000);
    return unused;
}

static void recursion(void)
{
    pthread_t team[4];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 4; i++)
            pthread_create(&team[i], NULL, recurse, NULL);
        for (int i = 0; i < 4; i++)
            pthread_join(team[i], NULL);
    }
}

KEPT void f_inner(void)
{
    COUNT();
    usleep(20000);
    AFTERWARDS();
}

KEPT void f_outer(void)
{
    COUNT();
    usleep(10000);
    f_inner();
    AFTERWARDS();
}

static void timing(void)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    for (int i = 0; i < 3; i++)
        f_outer();
    fprintf(stderr, "took %f\n", seconds_on(CLOCK_MONOTONIC) - start);
    usleep(50000);
}

static jmp_buf landing;

KEPT void f_jumper(int jumps)
{
    COUNT();
    usleep(100);
    if (jumps)
        longjmp(landing, 1);
}

KEPT void f_jumped_over(int jumps)
{
    COUNT();
    f_jumper(jumps);
    AFTERWARDS();
}

static void jumps(void)
{
    for (volatile int i = 0; i < 100; i++)
        if (!setjmp(landing))
            f_jumped_over(i % 2);
}

static void note_cleanup(void *cleaned)
{
    ++*(int *)cleaned;
}

KEPT void f_blocks(void)
{
    COUNT();
    pause();
    AFTERWARDS();
}

KEPT void *f_cancelled(void *cleaned)
{
    COUNT();
    pthread_cleanup_push(note_cleanup, cleaned);
    f_blocks();
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation(void)
{
    int cleaned = 0;
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, f_cancelled, &cleaned);
        pthread_cancel(thread);
        pthread_join(thread, &result);
        CHECK(result == PTHREAD_CANCELED);
    }
    CHECK(cleaned == 20);
}

static ucontext_t contexts[2];

KEPT void f_yields(int own)
{
    COUNT();
    swapcontext(&contexts[own], &contexts[!own]);
    AFTERWARDS();
}

static void coroutine(void)
{
    for (;;)
        f_yields(1);
}

static void coroutines(void)
{
    static char stack[64 << 10];
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&contexts[1], coroutine, 0);
    for (int i = 0; i < 1000; i++)
        f_yields(0);
}

KEPT void f_brief(void)
{
    COUNT();
}

static volatile int alarms;

KEPT void f_handler(int number)
{
    COUNT();
    f_brief();
    alarms += number == SIGALRM;
}

static void signals(void)
{
    signal(SIGALRM, f_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (alarms < 500)
        f_brief();
    signal(SIGALRM, SIG_IGN);
}

KEPT int f_forks(void)
{
    COUNT();
    int child = fork();
    AFTERWARDS();
    return child;
}

static void forks(void)
{
    int status = -1;
    if (f_forks() == 0) {
        f_brief();
        _exit(7);
    }
    CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 7);
}

KEPT void f_traces(void)
{
    COUNT();
    void *frames[16];
    int found = 0, depth = backtrace(frames, 16);
    for (Dl_info place; depth--;)
        found += dladdr(frames[depth], &place) && place.dli_sname &&
                 strcmp(place.dli_sname, "__libc_start_main") == 0;
    CHECK(found == 1);
}

static void backtraces(void)
{
    f_traces();
}

KEPT void f_writes(void)
{
    COUNT();
    CHECK(write(STDERR_FILENO, "\n", 1) == 1); // @write
}

static void writes(void)
{
    for (int i = 0; i < 10; i++)
        f_writes();
}

KEPT void f_touches(volatile char *memory, int pages)
{
    COUNT();
    for (int page = 0; page < pages; page++)
        memory[(size_t)page * (size_t)getpagesize()] = 1;
}

static void faults(void)
{
    for (int i = 0; i < 4; i++) {
        size_t size = 200 * (size_t)getpagesize();
        char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        f_touches(memory, 100);
        memset(memory, 1, size);
        f_brief();
    }
}

static void library(void)
{
    for (int round = 0; round < 3; round++) {
        void *plugin = dlopen(operands[0], RTLD_NOW);
        CHECK(plugin != NULL);
        for (int i = 0; i < 10; i++)
            CHECK(((int (*)(int))dlsym(plugin, "f_plugin"))(i) == 2 * i);
        dlclose(plugin);
    }
}

MAIN(CASE(recursion), CASE(timing), CASE(jumps), CASE(cancellation), CASE(coroutines),
     CASE(signals), CASE(forks), CASE(backtraces), CASE(writes), CASE(faults), CASE(library))
