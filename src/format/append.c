#include "format/append.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

void host_file_path(const char *directory, const char *host, const char *suffix, char *path,
                    size_t capacity)
{
    size_t name = (size_t)snprintf(path, capacity, "%s/", directory);
    snprintf(path, capacity, "%s/%s%s", directory, host[0] ? host : "_", suffix);
    for (size_t i = name; i < capacity && path[i]; i++)
        if (path[i] == '/' || (i == name && path[i] == '.'))
            path[i] = '_';
}

/* Returns 0 or an errno. One write, so that blocks of concurrent writers never interleave. */
static int write_at_end(int descriptor, const uint8_t *bytes, size_t size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return EINVAL;
    struct rlimit limit; /* a write beyond it raises SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)status.st_size + size > limit.rlim_cur)
        return EFBIG;
    ssize_t written = write(descriptor, bytes, size);
    return written < 0 ? errno : (size_t)written < size ? ENOSPC : 0;
}

/* A recording may come from someone else, whose link must not lead us to write elsewhere. */
static bool append_bytes(const char *path, const uint8_t *bytes, size_t size)
{
    int descriptor =
        open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    if (descriptor < 0)
        return false;
    int failure = write_at_end(descriptor, bytes, size);
    if (close(descriptor) != 0 && !failure)
        return false;
    errno = failure;
    return !failure;
}

bool append_encoded(const char *path, const uint8_t *bytes, size_t size, struct error *error)
{
    if (append_bytes(path, bytes, size))
        return true;
    if (errno == ELOOP || errno == ENXIO || errno == EINVAL)
        return error_set(error, "cannot write %s: it is not a plain file", path);
    return error_set(error, "cannot write %s: %m", path);
}

bool append_block(const char *directory, const char *file, const struct block *block,
                  const struct tables *tables, struct error *error)
{
    char *path = memory_format("%s/%s", directory, file);
    uint8_t *buffer = memory_resize(NULL, BLOCK_HEADER_SIZE + BLOCK_LIMIT, 1);
    size_t size = block_encode(block, tables, buffer, BLOCK_HEADER_SIZE + BLOCK_LIMIT);
    bool done = size && append_encoded(path, buffer, size, error);
    if (!size)
        error_set(error, "cannot write %s: a block holds at most %d MB", path, BLOCK_LIMIT >> 20);
    free(buffer);
    free(path);
    return done;
}
