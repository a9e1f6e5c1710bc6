/* threads ROUNDS COUNT: makes COUNT threads and joins them, in each round. */
#include "tell.h"

#include <pthread.h>
#include <stdlib.h>

static void *work(void *number)
{
    tell("thread", (long)number);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[64];
    if (argc != 3)
        return 2;
    long rounds = strtol(argv[1], NULL, 10), count = strtol(argv[2], NULL, 10);
    tell("thread", 0);
    for (long round = 0; round < rounds; round++) {
        for (long i = 0; i < count; i++)
            pthread_create(&threads[i], NULL, work, (void *)(round * count + i + 1));
        for (long i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
    }
}
