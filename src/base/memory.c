#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void (*memory_exhausted)(void) = abort;

static void *checked(void *memory)
{
    if (memory)
        return memory;
    memory_exhausted();
    abort();
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size));
}

char *memory_copy_text(const char *text)
{
    return checked(strdup(text));
}

char *memory_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

FILE *memory_stream(char **text, size_t *size)
{
    return checked(open_memstream(text, size));
}

void memory_stream_close(FILE *stream)
{
    if (fclose(stream) != 0)
        memory_exhausted();
}
