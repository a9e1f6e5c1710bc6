/* Another preloaded tool, which counts writes and waits on conditions. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static _Atomic int writes, waits;

ssize_t write(int fd, const void *buf, size_t n)
{
    writes++;
    return ((typeof(&write))dlsym(RTLD_NEXT, "write"))(fd, buf, n);
}

int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                           const struct timespec *abstime)
{
    waits++;
    void *next = dlsym(RTLD_NEXT, "pthread_cond_timedwait");
    return ((typeof(&pthread_cond_timedwait))next)(cond, mutex, abstime);
}

__attribute__((destructor)) static void tell(void)
{
    fprintf(stderr, "the tool saw %d writes and %d waits\n", writes, waits);
}
