/*
 * Reaches one barrier from two callers, through a wrapper with BUFFER bytes of locals. Prints the
 * nanoseconds that a call takes in a regular and an irregular order, and that an unwinding takes.
 */
#include "one_rank.h"
#include "stretch.h"

#include <stdio.h>
#include <unwind.h>

#ifndef BUFFER
#define BUFFER 16
#endif

enum {
    CALLS = 30000,
    UNWINDINGS = 100
};

static volatile int failures;

/* Named like a Fortran binding, so that the report gives the line of its caller. */
__attribute__((noinline)) static int pmpi_barrier_(void)
{
    char buffer[BUFFER];
    buffer[0] = 0;
    __asm__ volatile("" : : "r"(buffer) : "memory"); /* or it would be optimised away */
    return MPI_Barrier(MPI_COMM_WORLD) + buffer[0];
}

__attribute__((noinline)) static void left(void)
{
    failures += pmpi_barrier_();
}

__attribute__((noinline)) static void right(void)
{
    failures -= pmpi_barrier_();
}

static double call_ns(int period)
{
    double start = now_s();
    for (int call = 0; call < CALLS; call++)
        (call % period ? left : right)();
    return (now_s() - start) * 1e9 / CALLS;
}

static _Unwind_Reason_Code go_on(struct _Unwind_Context *context, void *unused)
{
    (void)context, (void)unused;
    return _URC_NO_REASON;
}

static double unwinding_ns(void)
{
    double start = now_s();
    for (int i = 0; i < UNWINDINGS; i++)
        _Unwind_Backtrace(go_on, NULL);
    return (now_s() - start) * 1e9 / UNWINDINGS;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double regular = call_ns(2);
    double irregular = call_ns(3);
    printf("%f %f %f\n", regular, irregular, unwinding_ns());
    return MPI_Finalize() || failures;
}
