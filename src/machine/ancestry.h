/* A process and those that started it, as /proc shows them. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct ancestor {
    pid_t pid, parent;
    uint64_t start_ticks; /* since boot */
    char name[16];        /* as short as the kernel keeps it */
    int cpu;              /* that its first thread was last on */
    bool ended;           /* but not yet waited for */
};

/* Returns false, with `ancestor` as it was, if the process is gone or hidden. */
bool ancestor_read(pid_t pid, struct ancestor *ancestor);

/* A number that no other process has, on any host, before or after. It survives exec. */
uint64_t ancestor_identity(const struct ancestor *ancestor);

/* A variable as it was when the process started. Returns false if it is unset or too long. */
bool ancestor_variable(pid_t pid, const char *name, char *value, size_t capacity);

/*
 * The topmost process of the unbroken line above us that started with our value of a variable.
 * That is this process if its parent did not, or if `variable` is null.
 */
struct ancestor ancestor_topmost(const char *variable);

/* The working directory in which the process started or, failing that, the one it is in. */
bool ancestor_directory(const struct ancestor *ancestor, char *path, size_t capacity);
