#include "base/progress.h"

#include "base/shared.h"

#include <pthread.h>
#include <stddef.h>

void (*progress_watcher)(const char *what, double share);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *what;
    uint64_t done, total;
} stage;

void progress_begin(const char *what, uint64_t total)
{
    if (!progress_watcher)
        return;
    pthread_mutex_lock(&lock);
    stage.what = what;
    stage.total = total;
    POST(stage.done, 0);
    progress_watcher(what, 0);
    pthread_mutex_unlock(&lock);
}

void progress_advance(uint64_t amount)
{
    if (!progress_watcher)
        return;
    ADD_SHARED(stage.done, amount);
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    uint64_t done = PEEK(stage.done);
    if (stage.what)
        progress_watcher(stage.what, done < stage.total ? (double)done / (double)stage.total : 1);
    pthread_mutex_unlock(&lock);
}

void progress_end(void)
{
    progress_begin(NULL, 0);
}
