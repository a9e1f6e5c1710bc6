/* A library whose constructor starts a thread and waits for it, as numerical libraries do. */
#include "writes.h"

#include <pthread.h>

static void *work(void *unused)
{
    write_bytes(open_written(), 7);
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

int answer(void)
{
    return 42;
}
