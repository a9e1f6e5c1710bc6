/*
 * Two ranks that wait for each other in known ways. Each prints when it reached each marked line,
 * by the clock that both have, so that a test knows the true waits however noisy the machine is.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 5,
    DELAY_US = 12000,
    MARKS = 16,
};

static int rank, marked;
static struct {
    const char *name;
    double time_s;
} marks[ROUNDS * MARKS];

static void mark(const char *name)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    marks[marked].name = name;
    marks[marked++].time_s = (double)(now.tv_sec % 100000) + (double)now.tv_nsec * 1e-9;
}

static void arrive(int late_rank, unsigned delays)
{
    MPI_Barrier(MPI_COMM_WORLD); /* @before */
    if (rank == late_rank)
        usleep(delays * DELAY_US);
}

static void send_late(void)
{
    int value = 0;
    arrive(1, 3);
    mark("late_sender");
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD); /* @late_send */
    else
        MPI_Recv(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* @receive */
}

static void receive_late(void)
{
    int value = 0;
    MPI_Request request;
    arrive(0, 2);
    if (rank == 0) {
        mark("late_receiver");
        MPI_Recv(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* @late_receive */
    } else {
        MPI_Issend(&value, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, &request);
        mark("late_receiver");
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* @wait */
    }
}

static void gather_late(void)
{
    int value = 0;
    arrive(1, 2);
    mark("collective");
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* @allreduce */
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < ROUNDS; round++) {
        send_late();
        receive_late();
        gather_late();
    }
    char name[16];
    snprintf(name, sizeof name, "marks%d", rank);
    FILE *out = fopen(name, "w");
    for (int i = 0; out && i < marked; i++)
        fprintf(out, "%s %.9f\n", marks[i].name, marks[i].time_s);
    if (out)
        fclose(out);
    return MPI_Finalize();
}
