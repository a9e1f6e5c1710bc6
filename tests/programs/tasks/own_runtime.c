/* A runtime of a thread a task, which tells Rubato of them. "deep" nests 100,000 in one thread. */
#include "work.h"

#include "../../../include/rubato/task.h"

#include <pthread.h>

static void *run_task(void *task)
{
    rubato_task_begin(task);
    work(10);
    rubato_task_end();
    return NULL;
}

static void fan_out(void)
{
    pthread_t threads[8];
    work(10);
    for (int i = 0; i < 8; i++) {
        rubato_task_spawn(&threads[i], threads); /* @fan */
        rubato_wait_begin();
        pthread_create(&threads[i], NULL, run_task, &threads[i]);
        rubato_wait_end(NULL);
    }
    rubato_wait_begin();
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    rubato_wait_end(threads);
}

static void deep(void)
{
    static char levels[100000];
    for (size_t i = 0; i < sizeof levels; i++) {
        rubato_task_spawn(levels, &levels[i]);
        rubato_wait_begin();
        rubato_task_begin(levels);
    }
    for (size_t i = sizeof levels; i--;) {
        rubato_task_end();
        rubato_wait_end(&levels[i]);
    }
}

int main(int argc, char **argv)
{
    static const struct graph GRAPHS[] = {{"fan_out", fan_out}, {"deep", deep}, {0}};
    return run_named(GRAPHS, argv[argc - 1]);
}
