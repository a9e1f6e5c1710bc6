/* An allocator that calls tapped functions as it starts, and aborts if it is entered again. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HEADER = 16
};

static _Alignas(HEADER) char heap[64 << 20];
static size_t used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread __attribute__((tls_model("initial-exec"))) volatile int entered;

static void read_settings(const char *path)
{
    char settings[16];
    int file = open(path, O_RDONLY);
    if (read(file, settings, sizeof settings) <= 0 || close(file) != 0)
        abort();
}

void *malloc(size_t size)
{
    if (entered++)
        abort();
    pthread_mutex_lock(&lock);
    if (!used) {
        read_settings("/proc/self/status");
        read_settings("/etc/passwd");
    }
    char *block = heap + used + HEADER;
    used += HEADER + (size + HEADER - 1) / HEADER * HEADER;
    if (used > sizeof heap)
        abort();
    memcpy(block - HEADER, &size, sizeof size);
    pthread_mutex_unlock(&lock);
    entered--;
    return block;
}

void *calloc(size_t nmemb, size_t size)
{
    void *(*volatile allocate)(size_t) = malloc; /* or the compiler makes it a calloc again */
    return allocate(nmemb * size);
}

void *realloc(void *ptr, size_t size)
{
    size_t old = ptr ? *(size_t *)((char *)ptr - HEADER) : 0;
    void *block = malloc(size);
    return ptr ? memcpy(block, ptr, old < size ? old : size) : block;
}

void free(void *ptr)
{
    (void)ptr;
}
