/* Makes a collective call in each of its forms: blocking, nonblocking and persistent. */
#pragma once

#include "tally.h"

static MPI_Request pending;
static int blocking = 1;

#if MPI_VERSION >= 4
#define PERSISTENT(FORM, bytes, name, ...)                          \
    do {                                                            \
        FORM(0, name##_init, __VA_ARGS__, MPI_INFO_NULL, &pending); \
        CALL(bytes, Start, &pending);                               \
        WAIT(&pending);                                             \
        CALL(0, Request_free, &pending);                            \
        RECEIVED();                                                 \
    } while (0)
#else
#define PERSISTENT(...)
#endif

#define EACH_FORM(FORM, bytes, name, nonblocking, ...)   \
    do {                                                 \
        FORM(bytes, name, __VA_ARGS__);                  \
        RECEIVED();                                      \
        blocking = 0;                                    \
        FORM(bytes, nonblocking, __VA_ARGS__, &pending); \
        WAIT(&pending);                                  \
        RECEIVED();                                      \
        PERSISTENT(FORM, bytes, name, __VA_ARGS__);      \
        blocking = 1;                                    \
    } while (0)

#define COLLECTIVE(...) EACH_FORM(SIZED, __VA_ARGS__)

/*
 * For arguments that MPI ignores. Reading through them crashes or gives a wrong size. Both MPIs
 * hold on to the unused types of some nonblocking calls, so there the type is only wrong.
 */
#define NO_ADDRESS ((void *)8)
#define NO_TYPE (blocking ? (MPI_Datatype)8 : MPI_LONG_DOUBLE)
#define NO_COUNT 123456789
