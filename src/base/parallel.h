/* Runs numbered items of work on all the cores that this process may use. Not for the recorder. */
#pragma once

#include <stddef.h>

#define THREADS_VARIABLE "RUBATO_THREADS"

/* The CPUs of the affinity mask, or what THREADS_VARIABLE says. It never changes. */
size_t parallel_workers(void);

/* `worker` is below `parallel_workers()`, and no two calls at a time have the same. */
typedef void parallel_work(void *context, size_t item, size_t worker);

/*
 * Does items 0 to `count - 1`, begun in that order, and returns when all are done. The caller is
 * worker 0, and the only one that takes signals. Called from within an item, it uses no more cores.
 */
void parallel_for(size_t count, parallel_work *work, void *context);

/*
 * The same, but after each item its worker calls `merge`: for one item at a time, and in their
 * order. So what is merged does not depend on the number of workers.
 */
void parallel_in_order(size_t count, parallel_work *work, parallel_work *merge, void *context);
