/*
 * Four threads of each of two ranks use MPI at once. Every message of thread t has t + 1 bytes.
 * There are 4 + 8 * ROUNDS + 4 in all.
 */
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>

enum {
    THREADS = 4,
    ROUNDS = 50,
};

static int rank;
static MPI_Comm parents[THREADS];

static void *talk(void *argument)
{
    MPI_Comm *parent = argument, own;
    int thread = (int)(parent - parents);
    char out[THREADS] = {0}, in[THREADS];
    if (rank == 0) /* the thread's first call has no status */
        MPI_Recv(in, THREADS, MPI_CHAR, 1, thread, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(out, thread + 1, MPI_CHAR, 0, thread, MPI_COMM_WORLD);
    MPI_Comm_dup(*parent, &own);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        MPI_Irecv(in, THREADS, MPI_CHAR, MPI_ANY_SOURCE, 0, own, &requests[0]);
        MPI_Isend(out, thread + 1, MPI_CHAR, 1 - rank, 0, own, &requests[1]);
        for (int done = 0; !done; sched_yield())
            MPI_Testall(2, requests, &done, statuses);
    }
    return NULL;
}

/* The ranks begin to make two communicators in opposite orders, as their threads may. */
static void cross(void)
{
    MPI_Comm made[2];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    char out[2] = {0}, in[2];
    for (int i = 0; i < 2; i++)
        MPI_Comm_idup(parents[i ^ rank], &made[i ^ rank], &requests[i]);
    MPI_Waitall(2, requests, statuses);
    for (int i = 0; i < 2; i++)
        MPI_Sendrecv(out, i + 1, MPI_CHAR, 1 - rank, i, in, 2, MPI_CHAR, 1 - rank, i, made[i],
                     statuses);
}

int main(void)
{
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int thread = 0; thread < THREADS; thread++)
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[thread]);
    cross();
    pthread_t threads[THREADS];
    for (int thread = 0; thread < THREADS; thread++)
        pthread_create(&threads[thread], NULL, talk, &parents[thread]);
    for (int thread = 0; thread < THREADS; thread++)
        pthread_join(threads[thread], NULL);
    return MPI_Finalize();
}
