/* The libraries whose threads pinning treats specially, known by the names of their files. */
#pragma once

#include <stdint.h>

enum runtime {
    RUNTIME_NONE,
    RUNTIME_SERVICE, /* its threads do none of the program's work */
    RUNTIME_POOL,    /* it makes as many workers as it finds CPUs */
    RUNTIME_TBB,
    RUNTIME_LLVM_OPENMP,
};

/* Of the code at `address`. */
enum runtime runtime_at(uintptr_t address);
