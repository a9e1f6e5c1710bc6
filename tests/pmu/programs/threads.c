/*
 * threads INSTRUCTIONS...: for each argument, two new threads share the CPU and compute that much
 * between barriers. Exits with 0 if they leave no descriptor open.
 */
#include "compute.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THREADS = 2,
    STEPS = 60,
    DESCRIPTORS = 1024
};

static pthread_barrier_t barrier;

static void *work(void *text)
{
    long instructions = strtol(text, NULL, 10);
    for (int step = 0; step < STEPS; step++) {
        pthread_barrier_wait(&barrier);
        compute(instructions);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 1; i < argc; i++) {
        pthread_t threads[THREADS];
        for (int each = 0; each < THREADS; each++)
            pthread_create(&threads[each], NULL, work, argv[i]);
        for (int each = 0; each < THREADS; each++)
            pthread_join(threads[each], NULL);
    }

    /* One may be this thread's own. */
    int open = 0;
    for (int number = STDERR_FILENO + 1; number < DESCRIPTORS; number++)
        open += fcntl(number, F_GETFD) >= 0;
    return open > 1;
}
