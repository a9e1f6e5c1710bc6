/*
 * A program's own account of its MPI calls, for tests to hold a recording against. Each process
 * writes `tally.PID`: a `call` line for each call, with the bytes that the source says it sends,
 * and a `result` line for what it has received. With -DLARGE, SIZED makes the large-count form.
 */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TALLY(succeeds, bytes, name, ...)                                                \
    tally_call("MPI_" #name, __func__, __FILE__, __LINE__, (long long)(bytes), succeeds, \
               MPI_##name(__VA_ARGS__))
#define CALL(bytes, name, ...) TALLY(1, bytes, name, __VA_ARGS__)
#define FAILS(name, ...) TALLY(0, 0, name, __VA_ARGS__)

#ifdef LARGE
#define SIZED(bytes, name, ...) CALL(bytes, name##_c, __VA_ARGS__)
typedef MPI_Count count;
typedef MPI_Aint displacement;
#else
#define SIZED(bytes, name, ...) CALL(bytes, name, __VA_ARGS__)
typedef int count;
typedef int displacement;
#endif

#define WAIT(request) CALL(0, Wait, request, MPI_STATUS_IGNORE)
#define RESULT(value) \
    fprintf(tally_file(), "result\t%d\t%d\t%lld\n", rank, __LINE__, (long long)(value))
#define RECEIVED() RESULT(take_received())
#define WORLD MPI_COMM_WORLD

#define ITEMS 256

static int rank, ranks;
static int out[ITEMS], in[ITEMS];
static MPI_Datatype pair; /* two ints around a gap: its size is 8 and its extent 12 */

static inline FILE *tally_file(void)
{
    static FILE *file;
    if (!file) {
        char name[32];
        snprintf(name, sizeof name, "tally.%d", getpid());
        file = fopen(name, "w");
        if (!file)
            abort();
        setlinebuf(file);
    }
    return file;
}

static inline void tally_call(const char *call, const char *function, const char *file, int line,
                              long long bytes, int succeeds, int result)
{
    if (succeeds != (result == MPI_SUCCESS)) {
        fprintf(stderr, "%s:%d: %s returned %d\n", file, line, call, result);
        exit(1);
    }
    fprintf(tally_file(), "call\t%s\t%s\t%s\t%d\t%lld\n", call, function, file, line, bytes);
    if (!succeeds) {
        MPI_Error_class(result, &result);
        RESULT(result);
    }
}

/* A checksum of `in`, which is then filled again so that it can also be sent in place. */
static inline unsigned take_received(void)
{
    unsigned sum = 0;
    for (int i = 0; i < ITEMS; i++) {
        sum = sum * 31 + (unsigned)in[i];
        in[i] = out[i] = 1000 * (rank + 1) + i;
    }
    return sum;
}

static inline void begin(void)
{
    CALL(0, Init, NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Type_vector(2, 1, 2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    take_received();
}

static inline int end(void)
{
    CALL(0, Type_free, &pair);
    CALL(0, Finalize, );
    return 0;
}
