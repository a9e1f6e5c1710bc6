/* The taps of printf and fprintf. C cannot pass `...` on, so each calls the form for a va_list. */
#include "io_call.h"

#include "recorder/next.h"

#include <stdarg.h>

/* Fortified programs call this one, with a flag that says how strictly to check. */
int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list arguments);

#define PLAIN NEXT_IN_LIBC(vfprintf)(to, format, arguments)
#define CHECKED NEXT_IN_LIBC(__vfprintf_chk)(to, flag, format, arguments)

#define PRINT(symbol, name, target, forward, ...)                                \
    TAP int tap_##symbol(__VA_ARGS__, ...) __asm__(#symbol);                     \
    int tap_##symbol(__VA_ARGS__, ...)                                           \
    {                                                                            \
        static const struct call CALL = {#name, CALL_IO};                        \
        FILE *to = target;                                                       \
        int descriptor = descriptor_of_stream(to);                               \
        struct io_call call = io_enter(&CALL, descriptor, TAP_FRAME);            \
        va_list arguments;                                                       \
        va_start(arguments, format);                                             \
        int result = forward;                                                    \
        va_end(arguments);                                                       \
        if (call.lane)                                                           \
            io_leave(call, descriptor, result > 0 ? (unsigned)result : 0, true); \
        return result;                                                           \
    }

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

PRINT(printf, printf, stdout, PLAIN, const char *format)
PRINT(fprintf, fprintf, stream, PLAIN, FILE *stream, const char *format)
PRINT(__printf_chk, printf, stdout, CHECKED, int flag, const char *format)
PRINT(__fprintf_chk, fprintf, stream, CHECKED, FILE *stream, int flag, const char *format)
