/* The small text files of /proc and /sys. Nothing here allocates, so the recorder may use it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads the start of a file as a C string. Returns its length, or 0 if it cannot be read. */
size_t file_read(const char *path, char *text, size_t capacity);

/* The same from a descriptor that is kept open. */
size_t file_reread(int descriptor, char *text, size_t capacity);

/* The same for a path under /sys, which RUBATO_SYSROOT can move. */
size_t file_read_sys(const char *path, char *text, size_t capacity);

/* The number after `key`, on the line that starts with it. */
bool file_value(const char *text, const char *key, uint64_t *value);
