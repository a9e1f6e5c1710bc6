/*
 * Stand-ins for the functions that GCC makes of regions and tasks.
 *
 * Each body gets a function of its own, so the program's argument goes through untouched: the
 * runtime looks into it, and a record on one thread's stack would cost the others a cache miss.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A function that runs `body` and records it, or 0 if all are in use. */
uintptr_t openmp_stand_in(uintptr_t body, bool is_task);

/* The innermost body that the calling thread runs through a stand-in, or 0. */
extern __thread uintptr_t openmp_current_body __attribute__((tls_model("initial-exec")));
