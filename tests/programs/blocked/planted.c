/* planted CASE [ROUNDS [PORT]]: four threads with one known bottleneck, or with none. */
#include "work.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4
};

static long rounds = 8, port;
static double start_s;
static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t *catalogue;
static pthread_barrier_t step_barrier;
static sem_t stage_ready[THREADS];
static int gate;

APART static void light_work(void)
{
    WORK(0.0005);
}

APART static void update_ledger(void)
{
    WORK(0.007); /* @ledger */
}

static void mutex(long self)
{
    (void)self;
    for (long i = 0; i < rounds; i++) {
        light_work();
        pthread_mutex_lock(&ledger_lock); /* @lock */
        update_ledger();
        pthread_mutex_unlock(&ledger_lock); /* @unlock */
    }
}

static void rwlock(long self)
{
    (void)self;
    for (long i = 0; i < rounds; i++) {
        light_work();
        pthread_rwlock_wrlock(catalogue);
        update_ledger();
        pthread_rwlock_unlock(catalogue);
    }
}

APART static void slow_stage(void)
{
    WORK(0.025);
}

static void pipeline(long self)
{
    for (long i = 0; i < rounds; i++) {
        if (self)
            sem_wait(&stage_ready[self]);
        if (self == 1)
            slow_stage();
        else
            light_work();
        sem_post(&stage_ready[(self + 1) % THREADS]);
    }
}

APART static void heavy_share(void)
{
    WORK(0.025);
}

static void barrier(long self)
{
    for (long i = 0; i < rounds; i++) {
        if (self == 2)
            heavy_share();
        light_work();
        pthread_barrier_wait(&step_barrier);
    }
}

/* The time that this thread was neither on a CPU nor waiting for one, plus a constant. */
static double seconds_blocked(void)
{
    char text[64] = "", *delay;
    int file = open("/proc/thread-self/schedstat", O_RDONLY);
    if (read(file, text, sizeof text - 1) > 0)
        close(file);
    strtod(text, &delay);
    return seconds_on(CLOCK_MONOTONIC) - seconds_on(CLOCK_THREAD_CPUTIME_ID) -
           strtod(delay, NULL) * 1e-9;
}

/* Waits equally long on a busy machine, and gives up where there is no disk to wait for. */
APART static void save_journal(void)
{
    static char page[4096];
    int file = open("journal.log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    double end_s = seconds_blocked() + 0.03, last_s = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.02;
    while (seconds_blocked() < end_s && seconds_on(CLOCK_THREAD_CPUTIME_ID) < last_s)
        if (write(file, page, sizeof page) < 0 || fsync(file) != 0)
            exit(1);
    close(file);
}

static void disk(long self)
{
    for (long i = 0; i < rounds; i++) {
        if (self == 0)
            save_journal();
        pthread_barrier_wait(&step_barrier);
    }
}

APART static void ask_peer(void)
{
    static int peer;
    if (!peer) {
        struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
        peer = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(peer, (struct sockaddr *)&address, sizeof address) != 0)
            exit(1);
    }
    char byte = '?';
    if (write(peer, &byte, 1) != 1 || read(peer, &byte, 1) != 1)
        exit(1);
}

static void network(long self)
{
    for (long i = 0; i < rounds; i++) {
        if (self == 0)
            ask_peer();
        light_work();
        pthread_barrier_wait(&step_barrier);
    }
}

APART static void read_input(void)
{
    WORK(0.025 * (double)rounds);
}

static void parallel_part(long self)
{
    (void)self;
    WORK(0.002 * (double)rounds);
}

static void futex(long self)
{
    if (self == 0) {
        read_input();
        __atomic_store_n(&gate, 1, __ATOMIC_RELEASE);
        syscall(SYS_futex, &gate, FUTEX_WAKE_PRIVATE, THREADS);
    }
    while (!__atomic_load_n(&gate, __ATOMIC_ACQUIRE))
        syscall(SYS_futex, &gate, FUTEX_WAIT_PRIVATE, 0, NULL);
}

/* The path shares its buffer on the stack with text that is nobody else's business. */
static void fifo(long self)
{
    char path[] = "gate.fifo\0swordfish";
    if (self > 1)
        return;
    mkfifo(path, 0600);
    if (self)
        read_input();
    close(open(path, self ? O_WRONLY : O_RDONLY));
}

/* By the clock, so that the threads stay in step on a busy machine too. */
static void balanced(long self)
{
    (void)self;
    for (long i = 1; i <= rounds / 4; i++) {
        WORK_UNTIL(CLOCK_MONOTONIC, start_s + 0.2 * (double)i);
        pthread_barrier_wait(&step_barrier);
    }
}

static void ping_pong(long self)
{
    for (long i = 0; self < 2 && i < rounds; i++) {
        if (self || i)
            sem_wait(&stage_ready[self]);
        for (volatile long turn = 0; turn < port; turn++)
            continue;
        sem_post(&stage_ready[!self]);
    }
}

static const struct planted {
    const char *name;
    void (*body)(long self);
} CASES[] = {{"mutex", mutex},
             {"rwlock", rwlock},
             {"pipeline", pipeline},
             {"barrier", barrier},
             {"fsync", disk},
             {"socket", network},
             {"serial", parallel_part},
             {"children", parallel_part},
             {"futex", futex},
             {"balanced", balanced},
             {"switches", ping_pong},
             {"fifo", fifo},
             {0}},
  *chosen = CASES;

static void *run_thread(void *self)
{
    chosen->body((long)self);
    return NULL;
}

static int run_children(void)
{
    for (long i = 0; i < THREADS; i++)
        if (fork() == 0) {
            parallel_part(i);
            _exit(0);
        }
    read_input();
    while (wait(NULL) > 0)
        continue;
    return 0;
}

int main(int argc, char **argv)
{
    while (argc > 1 && chosen->name && strcmp(chosen->name, argv[1]) != 0)
        chosen++;
    if (!chosen->name)
        return 2;
    rounds = argc > 2 ? strtol(argv[2], NULL, 10) : rounds;
    port = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    if (!strcmp(chosen->name, "children"))
        return run_children();
    catalogue = malloc(sizeof *catalogue);
    pthread_rwlock_init(catalogue, NULL); /* @made */
    pthread_barrier_init(&step_barrier, NULL, THREADS);
    for (long i = 0; i < THREADS; i++)
        sem_init(&stage_ready[i], 0, 0);
    if (!strcmp(chosen->name, "serial"))
        read_input();
    pthread_t threads[THREADS];
    start_s = seconds_on(CLOCK_MONOTONIC);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_thread, (void *)i);
    for (long i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("done");
    return 0;
}
