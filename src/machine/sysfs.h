/* Single values under /sys, which RUBATO_SYSROOT can move. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SYSFS_PATH_SIZE = 384
};

struct sysfs_path {
    char text[SYSFS_PATH_SIZE];
};

/* The format starts with /sys. */
__attribute__((format(printf, 1, 2))) struct sysfs_path sysfs_path(const char *format, ...);

struct sysfs_path sysfs_below(const struct sysfs_path *folder, const char *name);
bool sysfs_exists(struct sysfs_path path);

/* The first line. False if it is empty or cannot be read. */
bool sysfs_text(struct sysfs_path path, char *text, size_t capacity);

/* The number that the file starts with. errno tells a refusal from other failures. */
bool sysfs_number(struct sysfs_path path, uint64_t *number);
bool sysfs_write(const struct sysfs_path *path, uint64_t number);
