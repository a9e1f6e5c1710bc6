/* Gives each thread the CPU that `rubato pin` chose for it, whether or not it is recorded. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Stands in for the next pthread_create, called from `caller`. The program's own routine is
 * `purpose`, which `routine` may wrap.
 */
int pinning_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument, uintptr_t caller, void *(*purpose)(void *));

/* The program joins a thread, so those that have ended give their CPUs back. Returns true. */
bool pinning_note_join(void);
