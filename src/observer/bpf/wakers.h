/* What the eBPF program and the observer share. */
#pragma once

#include <linux/types.h>

enum {
    WAKER_STACK_PIECE = 512, /* a read fails whole if it passes the stack's end */
    WAKER_STACK_PIECES = 16,
};

struct wakers_settings {
    __u64 pid_namespace; /* the observer's, by inode */
    __u64 lost;
};

enum waker_kind {
    WAKER_OURS,
    WAKER_KERNEL,  /* a kernel thread, or an interrupt on an idle CPU */
    WAKER_FOREIGN, /* another process, or an interrupt while that ran */
};

struct wake_record {
    __u64 time;
    __u32 woken, waker, kind;
    char name[20]; /* of a kernel thread */
};

struct wake_with_stack {
    struct wake_record wake;
    __u64 pc, sp, fp, link, size;
    __u8 stack[WAKER_STACK_PIECE * WAKER_STACK_PIECES];
};
