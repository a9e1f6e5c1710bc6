/* `load KIND COUNT` makes very many calls of one kind, then prints its peak resident kilobytes. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define THREADS_AT_ONCE 4
/* Enough for MPI itself, and little more. */
#define SMALL_STACK_BYTES (32 << 10)

static long rounds;

static void poll(long count)
{
    int found = 0;
    for (long i = 0; i < count; i++)
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE); /* @poll */
}

/* A broadcast to nobody has a size without the cost of a copy. */
static void send_each_size(long count)
{
    char *buffer = calloc(count, 1);
    for (int size = 1; size <= count; size++)
        MPI_Bcast(buffer, size, MPI_BYTE, 0, MPI_COMM_SELF);
    free(buffer);
}

static void *talk_to_self(void *own)
{
    MPI_Comm self = *(MPI_Comm *)own;
    for (long i = 0, back = 0; i < rounds; i++) {
        MPI_Request request;
        MPI_Irecv(&back, 1, MPI_LONG, 0, 0, self, &request);
        MPI_Send(&i, 1, MPI_LONG, 0, 0, self); /* @send */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (back != i)
            abort();
    }
    return NULL;
}

static void run_threads(long count, long rounds_each)
{
    pthread_t threads[THREADS_AT_ONCE];
    MPI_Comm own[THREADS_AT_ONCE];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK_BYTES);
    rounds = rounds_each;
    for (int i = 0; i < THREADS_AT_ONCE; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &own[i]);
    for (long started = 0; started < count; started += THREADS_AT_ONCE) {
        for (int i = 0; i < THREADS_AT_ONCE; i++)
            if (pthread_create(&threads[i], &small, talk_to_self, &own[i]) != 0)
                abort();
        for (int i = 0; i < THREADS_AT_ONCE; i++)
            pthread_join(threads[i], NULL);
    }
}

static void print_peak(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            printf("%ld\n", strtol(line + 6, NULL, 10));
    fclose(status);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const long count = strtol(argv[2], NULL, 10);
    const int wanted = strstr(argv[1], "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided = 0;
    MPI_Init_thread(&argc, &argv, wanted, &provided);
    if (provided < wanted)
        return 1;
    if (strcmp(argv[1], "polls") == 0)
        poll(count);
    else if (strcmp(argv[1], "sizes") == 0)
        send_each_size(count);
    else if (strcmp(argv[1], "short_threads") == 0)
        run_threads(count, 1);
    else
        run_threads(THREADS_AT_ONCE, count / THREADS_AT_ONCE);
    MPI_Finalize();
    print_peak();
    return 0;
}
