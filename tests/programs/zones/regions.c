/* Marks regions in the way that its argument names, and prints the times that it saw itself. */
#include <rubato/region.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void nested(void)
{
    double start = now(), inner = 0;
    rubato_begin("outer");
    for (int step = 0; step < 3; step++) {
        usleep(10000);
        rubato_begin("inner");
        inner -= now();
        usleep(20000);
        inner += now();
        rubato_end("inner");
    }
    rubato_end("outer");
    printf("%f %f\n", now() - start, inner);
}

static void *mark_often(void *unused)
{
    for (int pass = 0; pass < 100000; pass++) {
        char name[] = {'r', (char)('0' + pass % 2), '\0'};
        rubato_begin(name);
        rubato_end(name);
    }
    rubato_begin("left open");
    return unused;
}

static void threads(void)
{
    pthread_t team[4];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 4; i++)
            pthread_create(&team[i], NULL, mark_often, NULL);
        for (int i = 0; i < 4; i++)
            pthread_join(team[i], NULL);
    }
}

static void untidy(void)
{
    errno = EDOM;
    rubato_begin("a");
    rubato_begin("b");
    rubato_end("a");
    rubato_end("b");
    rubato_end("misspelt");
    rubato_begin("<b>\033[2J");
    rubato_begin(NULL);
    printf("%d %d\n", errno == EDOM, dlerror() == NULL);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

static void faults(void)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, 3000 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, 3000 * page, MADV_NOHUGEPAGE);
    for (size_t pass = 0; pass < 3; pass++) {
        rubato_begin("touch");
        for (size_t i = 0; i < 500; i++)
            memory[(pass * 1000 + i) * page] = 1;
        rubato_end("touch");
        for (size_t i = 500; i < 1000; i++)
            memory[(pass * 1000 + i) * page] = 1;
    }
}

static void many(void)
{
    for (int number = 0; number < 100000; number++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", number);
        rubato_begin(name);
        rubato_end(name);
    }
}

static void killed(void)
{
    rubato_begin("last");
    usleep(2000000);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {{"nested", nested}, {"threads", threads}, {"untidy", untidy},
                 {"faults", faults}, {"many", many},       {"killed", killed}};
    for (size_t i = 0; argc > 1 && i < sizeof CASES / sizeof *CASES; i++)
        if (strcmp(argv[1], CASES[i].name) == 0)
            CASES[i].run();
    return 0;
}
