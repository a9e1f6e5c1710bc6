#include "machine/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

size_t file_reread(int descriptor, char *text, size_t capacity)
{
    ssize_t size = pread(descriptor, text, capacity - 1, 0);
    size_t length = size > 0 ? (size_t)size : 0;
    text[length] = '\0';
    return length;
}

size_t file_read(const char *path, char *text, size_t capacity)
{
    text[0] = '\0';
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    size_t length = file_reread(descriptor, text, capacity);
    close(descriptor);
    return length;
}

size_t file_read_sys(const char *path, char *text, size_t capacity)
{
    const char *root = getenv("RUBATO_SYSROOT");
    char moved[1024];
    snprintf(moved, sizeof moved, "%s%s", root ? root : "", path);
    return file_read(moved, text, capacity);
}

bool file_value(const char *text, const char *key, uint64_t *value)
{
    for (const char *at = text; (at = strstr(at, key)); at++) {
        if (at == text || at[-1] == '\n') {
            *value = strtoull(at + strlen(key), NULL, 10);
            return true;
        }
    }
    return false;
}
