/* An error that carries its cause to the caller, who alone decides whether to print it. */
#pragma once

#include <stdbool.h>

struct error {
    char message[1024];
};

/* Says what failed and why; `%m` is the text of errno. Returns false, for `return error_set()`. */
__attribute__((format(printf, 2, 3))) bool error_set(struct error *error, const char *format, ...);
