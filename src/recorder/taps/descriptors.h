/*
 * Which file each of the program's descriptors stands for.
 *
 * The kernel is asked when a descriptor is first used, so it does not matter who opened it. Taps
 * forget a descriptor when it is closed or replaced. For those closed behind the taps' back, each
 * thread checks the one it uses after every timer interrupt, and whenever a name is recorded.
 */
#pragma once

#include "recorder/tap.h"

#include <stdio.h>

enum {
    CACHED_DESCRIPTORS = 1 << 16, /* higher ones are asked about on every call */

    /* Any other file key is a hash of the file's path. */
    FILE_UNKNOWN = 0,
    NOT_A_FILE = 1, /* a pipe, socket, terminal or directory, or part of /proc or /sys */
};

/* The file's key in the low half, and a hash of its inode in the high half. */
extern uint64_t descriptor_cache[CACHED_DESCRIPTORS];

/* The file's key, as far as it is known without asking. */
static inline uint32_t descriptor_file(int descriptor)
{
    if ((unsigned)descriptor < CACHED_DESCRIPTORS)
        return (uint32_t)PEEK(descriptor_cache[descriptor]);
    return descriptor < 0 ? (uint32_t)NOT_A_FILE : FILE_UNKNOWN;
}

/* Asks the kernel, and returns the file's key. Leaves errno alone, as all of these do. */
uint32_t descriptor_check(int descriptor);

/* Both ends are included. */
void descriptors_forget(unsigned first, unsigned last);

static inline void descriptor_forget(int descriptor)
{
    descriptors_forget((unsigned)descriptor, (unsigned)descriptor);
}

/* Names the file of a fragment. The context points to the descriptor. */
describe_workload descriptor_describe;

/* Whether an absolute path is one of those under which the kernel shows its own state. */
bool path_is_kernels(const char *path);

/* What fileno gives, without the call or its errno. */
static inline int descriptor_of_stream(const FILE *stream)
{
    enum {
        HAS_DESCRIPTOR = 0x2000 /* glibc's _IO_IS_FILEBUF, which is part of its ABI */
    };
    return stream && PEEK(stream->_flags) & HAS_DESCRIPTOR ? stream->_fileno : -1;
}
