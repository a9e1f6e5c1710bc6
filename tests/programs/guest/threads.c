/* Threads that wait for each other, come and go, and are cancelled. */
#include "writes.h"

#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

enum {
    NAP_US = 200000
};

static int file;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;

static pthread_t start(void *(*routine)(void *), size_t stack_size)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(!stack_size || pthread_attr_setstacksize(&attributes, stack_size) == 0);
    CHECK(pthread_create(&thread, &attributes, routine, &file) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

static void join(pthread_t thread, const void *expected)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0 && result == expected);
}

static void *meet(void *argument)
{
    for (int round = 0; round < 100; round++) {
        pthread_barrier_wait(&barrier); /* @barrier */
        sem_post(&semaphore);
    }
    return argument;
}

static void waits(void)
{
    file = open_written();
    pthread_barrier_init(&barrier, NULL, 3);
    sem_init(&semaphore, 0, 0);
    pthread_t threads[] = {start(meet, 0), start(meet, 0), start(meet, 0)};
    for (int round = 0; round < 300; round++)
        CHECK(sem_wait(&semaphore) == 0);
    for (int i = 0; i < 3; i++)
        join(threads[i], &file);
    const struct timespec past = {0};
    CHECK(sem_timedwait(&semaphore, &past) == -1 && errno == ETIMEDOUT);
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&condition, &mutex, &past) == ETIMEDOUT);
    CHECK(pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
    write_bytes(file, 3);
}

static void *want_locks(void *argument)
{
    const struct timespec past = {0};
    CHECK(pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
    CHECK(pthread_rwlock_rdlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0);
    CHECK(pthread_rwlock_timedwrlock(&rwlock, &past) == ETIMEDOUT);
    sem_post(&semaphore);
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
    return argument;
}

static void locks(void)
{
    pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    for (int round = 0; round < 1000; round++) {
        CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
        CHECK(pthread_rwlock_wrlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0);
        CHECK(pthread_mutex_lock(&recursive) == 0);
    }
    for (int round = 0; round < 1000; round++)
        pthread_mutex_unlock(&recursive);
    sem_init(&semaphore, 0, 0);
    pthread_mutex_lock(&mutex);
    pthread_rwlock_rdlock(&rwlock);
    pthread_t thread = start(want_locks, 0);
    sem_wait(&semaphore);
    while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != 2) /* glibc's "awaited" */
        usleep(1000);
    usleep(NAP_US);
    pthread_mutex_unlock(&mutex);
    join(thread, &file);
    pthread_rwlock_unlock(&rwlock);
}

static void *write_three(void *argument)
{
    write_bytes(file, 3);
    return argument;
}

static void short_lives(void)
{
    pthread_t threads[10];
    file = open_written();
    for (int round = 0; round < 1000; round++) {
        for (int i = 0; i < 10; i++)
            threads[i] = start(write_three, 0);
        for (int i = 0; i < 10; i++)
            join(threads[i], &file);
    }
    print_peak_kilobytes();
}

/* It uses a quarter of the smallest stack itself, and goes on long enough for several ticks. */
static void *use_small_stack(void *argument)
{
    volatile char own[4096];
    own[0] = 1;
    for (int round = 0; round < 300; round++) {
        write_bytes(file, own[0]);
        usleep(500);
    }
    return argument;
}

static void small_stacks(void)
{
    file = open_written();
    join(start(use_small_stack, PTHREAD_STACK_MIN), &file);
}

static void *outlive_main(void *argument)
{
    usleep(NAP_US);
    write_bytes(open_written(), 3);
    printf("the last thread ends\n");
    return argument;
}

static void main_leaves(void)
{
    start(outlive_main, 0);
    pthread_exit(NULL);
}

static void clean_up(void *unused)
{
    (void)unused;
    write_bytes(file, 1);
}

static void *wait_for_ever(void *argument)
{
    pthread_cleanup_push(clean_up, NULL);
    sem_wait(&semaphore);
    pthread_cleanup_pop(0);
    return argument;
}

static void *write_when_cancelled(void *argument)
{
    pthread_cancel(pthread_self());
    CHECK(pwrite(file, "", 0, 0) == 0);
    return argument;
}

static void cancellations(void)
{
    file = open_written();
    sem_init(&semaphore, 0, 0);
    for (int round = 0; round < 10; round++) {
        pthread_t thread = start(wait_for_ever, 0);
        CHECK(pthread_cancel(thread) == 0);
        join(thread, PTHREAD_CANCELED);
        join(start(write_when_cancelled, 0), PTHREAD_CANCELED);
    }
}

static void *set_key(void *argument)
{
    pthread_key_t key;
    CHECK(pthread_key_create(&key, clean_up) == 0 && pthread_setspecific(key, argument) == 0);
    return argument;
}

static void destructors(void)
{
    file = open_written();
    join(start(set_key, 0), &file);
}

static _Atomic int forks_left = 200;

static void *churn(void *argument)
{
    while (forks_left > 0)
        join(start(write_three, 0), &file);
    return argument;
}

static void forks(void)
{
    file = open_written();
    pthread_t thread = start(churn, 0);
    for (; forks_left > 0; forks_left--) {
        int status;
        pid_t child = fork();
        if (!child) {
            CHECK(pwrite(file, "", 0, 0) == 0);
            exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    join(thread, &file);
}

MAIN(CASE(waits), CASE(locks), CASE(short_lives), CASE(small_stacks), CASE(main_leaves),
     CASE(cancellations), CASE(destructors), CASE(forks))
