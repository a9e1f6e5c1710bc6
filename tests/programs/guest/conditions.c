/* Waits on a condition of glibc's first layout, which is one pointer, or of today's. */
#include "cases.h"

#include <pthread.h>

#ifdef OLD
#define AS_OLD(name) __asm__(".symver " #name ", " #name "@GLIBC_2.2.5")
AS_OLD(pthread_cond_init);
AS_OLD(pthread_cond_wait);
AS_OLD(pthread_cond_timedwait);
AS_OLD(pthread_cond_signal);
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition;
static int ready;

static void *wake(void *unused)
{
    pthread_mutex_lock(&mutex);
    ready = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void wait_and_wake(void)
{
    pthread_t thread;
    pthread_cond_init(&condition, NULL);
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&condition, &mutex, &(struct timespec){1}) == ETIMEDOUT);
    pthread_create(&thread, NULL, wake, NULL);
    while (!ready)
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
}

MAIN(CASE(wait_and_wake))
