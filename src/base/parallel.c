#include "base/parallel.h"

#include "base/shared.h"
#include "base/units.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    MOST_WORKERS = 256,
    MOST_CPUS = 8192, /* that Linux can be built for */
};

struct job {
    size_t count;
    parallel_work *work, *merge;
    void *context;
    size_t begun, joined;

    pthread_mutex_t lock;
    pthread_cond_t turned;
    size_t merged;
};

static _Thread_local bool is_working;

static size_t count_workers(void)
{
    const char *wanted = getenv(THREADS_VARIABLE);
    long count = wanted ? strtol(wanted, NULL, 10) : 0;
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];
    if (count < 1)
        count = sched_getaffinity(0, sizeof allowed, allowed) == 0
                    ? CPU_COUNT_S(sizeof allowed, allowed)
                    : 1;
    return lesser((uint64_t)count, MOST_WORKERS);
}

size_t parallel_workers(void)
{
    static size_t workers;
    if (!PEEK(workers))
        POST(workers, count_workers());
    return PEEK(workers);
}

static void merge_in_turn(struct job *job, size_t item, size_t worker)
{
    pthread_mutex_lock(&job->lock);
    while (job->merged != item)
        pthread_cond_wait(&job->turned, &job->lock);
    job->merge(job->context, item, worker);
    job->merged++;
    pthread_cond_broadcast(&job->turned);
    pthread_mutex_unlock(&job->lock);
}

static void work_off(struct job *job, size_t worker)
{
    bool was_working = is_working;
    is_working = true;
    for (size_t item; (item = ADD_SHARED(job->begun, 1) - 1) < job->count;) {
        job->work(job->context, item, worker);
        if (job->merge)
            merge_in_turn(job, item, worker);
    }
    is_working = was_working;
}

static void *join_job(void *argument)
{
    struct job *job = argument;
    work_off(job, ADD_SHARED(job->joined, 1));
    return NULL;
}

void parallel_in_order(size_t count, parallel_work *work, parallel_work *merge, void *context)
{
    struct job job = {count,
                      work,
                      merge,
                      context,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .turned = PTHREAD_COND_INITIALIZER};
    size_t wanted = is_working ? 0 : advance(1, lesser(count, parallel_workers()));
    pthread_t threads[MOST_WORKERS];
    size_t started = 0;
    if (wanted) {
        sigset_t all, before;
        sigfillset(&all);
        sigdelset(&all, SIGPIPE); /* which goes to the thread that wrote */
        pthread_sigmask(SIG_BLOCK, &all, &before);
        /* Login nodes limit a user's threads, and fewer do the same work. */
        while (started < wanted && pthread_create(&threads[started], NULL, join_job, &job) == 0)
            started++;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    work_off(&job, 0);
    while (started)
        pthread_join(threads[--started], NULL);
}

void parallel_for(size_t count, parallel_work *work, void *context)
{
    parallel_in_order(count, work, NULL, context);
}
