/* One call on a file, from a tap's entry to its end. Calls on anything else are not recorded. */
#pragma once

#include "descriptors.h"

#include "base/classes.h"
#include "recorder/recorder.h"

struct io_call {
    struct lane *lane; /* null if the call is not recorded */
    uint32_t file;
};

static inline struct io_call io_enter(const struct call *call, int descriptor, uintptr_t frame)
{
    uint32_t file = descriptor_file(descriptor);
    if (file == NOT_A_FILE)
        return (struct io_call){0};
    struct lane *lane = current_lane;
    if (__builtin_expect(file == FILE_UNKNOWN || !lane || lane->file_checked != lane->jiffy, 0)) {
        if (!recorder_wants_thread() || tap_is_nested(frame))
            return (struct io_call){0};
        if (lane)
            lane->file_checked = lane->jiffy;
        if ((file = descriptor_check(descriptor)) == NOT_A_FILE)
            return (struct io_call){0};
    }
    return (struct io_call){tap_enter(call, frame), file};
}

static inline uint64_t io_workload(uint32_t file, uint64_t size)
{
    return workload_key((struct workload){class_of(size, BYTE_CLASS_BITS), .communicator = file});
}

/* `size` is what the call read or wrote. */
static inline void io_leave(struct io_call call, int descriptor, uint64_t size, bool wrote)
{
    tap_leave(call.lane, io_workload(call.file, size), wrote ? size : 0, descriptor_describe,
              &descriptor);
}
