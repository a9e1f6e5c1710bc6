/* What Rubato knows of NVTX 3. tests/programs/gpu/layouts.c holds it against the real header. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    MARKS_CALLBACK_TABLE = 1,
    MARKS_CORE = 1,
    MARKS_START_EX = 4,
    MARKS_START = 5,
    MARKS_END = 7,
    MARKS_PUSH_EX = 8,
    MARKS_PUSH = 9,
    MARKS_POP = 11,
    MARKS_DOMAINS = 5,
    MARKS_DOMAIN_START = 2,
    MARKS_DOMAIN_END = 3,
    MARKS_DOMAIN_PUSH = 4,
    MARKS_DOMAIN_POP = 5,
    MARKS_REGISTER_TEXT = 10,
    MARKS_CREATE_DOMAIN = 12,
    MARKS_PLAIN_TEXT = 1,
    MARKS_REGISTERED_TEXT = 3,
    MARKS_NO_DEPTH = -2, /* what a push or pop returns without a tool */
};

struct marks_attributes {
    uint32_t unread[8];
    int32_t message_type;
    const void *message;
};

struct marks_callbacks {
    size_t size;
    int (*slots_of)(int module, void ****slots, unsigned *count);
};
