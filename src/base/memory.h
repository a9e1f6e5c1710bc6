/* Heap memory that never comes back null. Not for the recorder, which must outlive a shortage. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* Called when memory runs out, and must not return. The default aborts. */
extern void (*memory_exhausted)(void);

/* All of these are the caller's to free. */
__attribute__((returns_nonnull)) void *memory_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) char *memory_copy_text(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *memory_format(const char *format, ...);

/* What is written to it is in `*text`, the caller's to free, once it is closed. */
__attribute__((returns_nonnull)) FILE *memory_stream(char **text, size_t *size);
void memory_stream_close(FILE *stream);
