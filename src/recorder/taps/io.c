/* The file taps, made from io_calls.def. */
#include "io_call.h"
#include "words.h"

#include "recorder/identity.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#define NOTHING (-1)
#define DESCRIPTOR(argument) ((int)(argument))
#define STREAM(argument) descriptor_of_stream((const FILE *)(argument))
#define DIRECTORY(argument) ((argument) ? dirfd((DIR *)(argument)) : NOTHING)

#define READS false
#define WRITES true

#define BYTES ((ssize_t)result > 0 ? result : 0)
#define CHARACTERS ((int)result > 0 ? (unsigned)result : 0)
#define ITEMS(size) (result * (size))
#define LINE_READ (result ? strlen((const char *)result) : 0)
#define TEXT(text, more) ((int)result < 0 ? 0 : strlen((const char *)(text)) + (more))

#define TRANSFER(symbol, name, file, direction, size)                 \
    WORD_TAP(symbol, 6)                                               \
    {                                                                 \
        static const struct call CALL = {#name, CALL_IO};             \
        int descriptor = file;                                        \
        void *next = NEXT_NAMED(#symbol, NULL);                       \
        struct io_call call = io_enter(&CALL, descriptor, TAP_FRAME); \
        if (!call.lane)                                               \
            return FORWARD(next, 6);                                  \
        word result = FORWARD(next, 6);                               \
        io_leave(call, descriptor, size, direction);                  \
        return result;                                                \
    }

/*
 * What an open finds is known only afterwards, and to ask first would double the load on a file
 * server. So it is judged by its arguments, and one that fails or finds no file has no name.
 */
static struct lane *enter_open(const struct call *call, const char *path, word flags,
                               uintptr_t frame)
{
    if (!recorder_wants_thread() || flags & (O_PATH | O_DIRECTORY))
        return NULL;
    bool is_device = path && !strncmp(path, "/dev/", strlen("/dev/")) &&
                     strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0;
    if (is_device || (path && path_is_kernels(path)) ||
        (current_lane && !identity_is_this_process()))
        return NULL;
    return tap_enter(call, frame);
}

static void leave_open(struct lane *lane, int descriptor)
{
    descriptor_forget(descriptor);
    if (!lane)
        return;
    uint32_t file = descriptor_check(descriptor);
    if (file == NOT_A_FILE)
        tap_leave(lane, 0, 0, NULL, NULL);
    else
        io_leave((struct io_call){lane, file}, descriptor, 0, false);
}

#define OPEN(symbol, name, path, flags, gives, closes)                                 \
    WORD_TAP(symbol, 6)                                                                \
    {                                                                                  \
        static const struct call CALL = {#name, CALL_IO};                              \
        descriptor_forget(closes);                                                     \
        struct lane *lane = enter_open(&CALL, (const char *)(path), flags, TAP_FRAME); \
        word result = FORWARD_TO_LIBC(#symbol);                                        \
        leave_open(lane, gives(result));                                               \
        return result;                                                                 \
    }

/*
 * The fragment is made while there is still a name to read. Programs close thousands of
 * descriptors that are not open, so the kernel is asked about none that is not known already.
 */
static struct io_call enter_close(const struct call *row, int descriptor, uintptr_t frame)
{
    struct io_call call = {0};
    if (descriptor_file(descriptor) > NOT_A_FILE && identity_is_this_process())
        call = io_enter(row, descriptor, frame);
    if (call.lane)
        graph_call(&call.lane->graph, call.lane->site, io_workload(call.file, 0),
                   descriptor_describe, &descriptor);
    descriptor_forget(descriptor);
    return call;
}

#define CLOSE(symbol, descriptor)                                           \
    WORD_TAP(symbol, 6)                                                     \
    {                                                                       \
        static const struct call CALL = {#symbol, CALL_IO};                 \
        struct io_call call = enter_close(&CALL, descriptor, TAP_FRAME);    \
        word result = FORWARD_TO_LIBC(#symbol);                             \
        if (call.lane)                                                      \
            tap_leave(call.lane, io_workload(call.file, 0), 0, NULL, NULL); \
        return result;                                                      \
    }

#define REPLACE(symbol, first, last)                              \
    WORD_TAP(symbol, 6)                                           \
    {                                                             \
        unsigned from = (unsigned)(first), to = (unsigned)(last); \
        word result = FORWARD_TO_LIBC(#symbol);                   \
        descriptors_forget(from, to);                             \
        return result;                                            \
    }

#include "io_calls.def"
