#include "format/append.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* One write, so that blocks of concurrent writers never interleave. */
static bool append_bytes(const char *path, const uint8_t *bytes, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    errno = ENOSPC; /* what a short write means */
    bool written = write(descriptor, bytes, size) == (ssize_t)size;
    return close(descriptor) == 0 && written;
}

bool append_block(const char *directory, const char *file, const struct block *block,
                  const struct tables *tables, struct error *error)
{
    char *path = memory_format("%s/%s", directory, file);
    uint8_t *buffer = memory_resize(NULL, BLOCK_HEADER_SIZE + BLOCK_LIMIT, 1);
    size_t size = block_encode(block, tables, buffer, BLOCK_HEADER_SIZE + BLOCK_LIMIT);
    bool done = size && append_bytes(path, buffer, size);
    if (!size)
        error_set(error, "cannot write %s: a block holds at most %d MB", path, BLOCK_LIMIT >> 20);
    else if (!done)
        error_set(error, "cannot write %s: %m", path);
    free(buffer);
    free(path);
    return done;
}
