/* Runs one of Rubato's programs from within the recorded one, which never learns of the child. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As the recorder loads: notes where it is, since the program may change directory. */
void errand_prepare(void);

/* The standard output of an errand, which is the caller's to `munmap` unless it is empty. */
struct errand_output {
    void *bytes;
    size_t size;
};

/*
 * Runs libexec/rubato/rubato-`part`, and waits a bounded time for it. Returns whether it succeeded.
 * `output` may be null.
 */
bool errand_run(const char *part, const char *const *arguments, struct errand_output *output);
