/*
 * Rank 1 sends rank 0 messages that only MPI's rules of order can tell apart, in every way that a
 * trace must follow. Each has a size of its own. Rank 0 prints that size after the call that
 * completed it, with the line of that call.
 */
#include <mpi.h>
#include <stdio.h>

enum {
    LARGEST = 200,
    MANY = 20
};

static char space[MANY][LARGEST];
static int next_size;

static void send_next(int tag, int peer, MPI_Comm communicator)
{
    MPI_Send(space[0], ++next_size, MPI_BYTE, peer, tag, communicator);
}

static void tell(const MPI_Status *status, int line)
{
    int size = 0;
    MPI_Get_count(status, MPI_BYTE, &size);
    printf("%d %d\n", size, line);
}

#define TELLING(call) ((call), tell(&status, __LINE__))

static void post(int slot, int source, int tag, MPI_Comm communicator, MPI_Request *request)
{
    MPI_Irecv(space[slot], LARGEST, MPI_BYTE, source, tag, communicator, request);
}

static void out_of_order(int rank)
{
    MPI_Request requests[3];
    MPI_Status status;
    if (rank == 1) {
        for (int i = 0; i < 3; i++)
            send_next(5, 0, MPI_COMM_WORLD);
        return;
    }
    post(0, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
    post(1, 1, 5, MPI_COMM_WORLD, &requests[1]);
    TELLING(MPI_Recv(space[2], LARGEST, MPI_BYTE, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, &status));
    TELLING(MPI_Wait(&requests[1], &status));
    TELLING(MPI_Wait(&requests[0], &status));
}

/* In `reversed` the two ranks swap their numbers. Its second making gets the first one's handle. */
static void across_communicators(int rank)
{
    MPI_Comm twin, reversed;
    MPI_Status status;
    MPI_Comm_dup(MPI_COMM_WORLD, &twin);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    if (rank == 1) {
        send_next(1, 0, MPI_COMM_WORLD);
        send_next(1, 0, twin);
        send_next(1, 1, reversed);
    } else {
        TELLING(MPI_Recv(space[0], LARGEST, MPI_BYTE, MPI_ANY_SOURCE, 1, reversed, &status));
        TELLING(MPI_Recv(space[0], LARGEST, MPI_BYTE, 1, 1, twin, &status));
        TELLING(MPI_Recv(space[0], LARGEST, MPI_BYTE, 1, 1, MPI_COMM_WORLD, &status));
    }
    MPI_Comm_free(&twin);
    MPI_Comm_free(&reversed);
}

static void between_groups(int rank)
{
    MPI_Comm bridge;
    MPI_Status status;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 99, &bridge);
    if (rank == 1)
        send_next(1, 0, bridge);
    else
        TELLING(MPI_Recv(space[0], LARGEST, MPI_BYTE, MPI_ANY_SOURCE, 1, bridge, &status));
    MPI_Comm_free(&bridge);
}

static void after_a_cancel(int rank)
{
    MPI_Request request;
    MPI_Status status;
    if (rank == 0) {
        post(0, 1, 2, MPI_COMM_WORLD, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Sendrecv(space[0], 1, MPI_BYTE, MPI_PROC_NULL, 2, space[1], 1, MPI_BYTE, MPI_PROC_NULL, 2,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        send_next(2, 0, MPI_COMM_WORLD);
    else
        TELLING(MPI_Recv(space[0], LARGEST, MPI_BYTE, 1, 2, MPI_COMM_WORLD, &status));
}

static void by_probes(int rank)
{
    MPI_Message message;
    MPI_Status status;
    if (rank == 1) {
        send_next(3, 0, MPI_COMM_WORLD);
        send_next(3, 0, MPI_COMM_WORLD);
        return;
    }
    TELLING(MPI_Mprobe(MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &message, &status));
    MPI_Probe(1, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    TELLING(MPI_Recv(space[0], LARGEST, MPI_BYTE, 1, 3, MPI_COMM_WORLD, &status));
    MPI_Mrecv(space[0], LARGEST, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

static void persistently(int rank)
{
    MPI_Request request;
    MPI_Status status;
    if (rank == 0)
        MPI_Recv_init(space[0], LARGEST, MPI_BYTE, 1, 4, MPI_COMM_WORLD, &request);
    else
        MPI_Send_init(space[0], ++next_size, MPI_BYTE, 0, 4, MPI_COMM_WORLD, &request);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(1, &request);
        /* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent requests */
        if (rank == 0)
            TELLING(MPI_Wait(&request, &status));
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        /* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
    }
    MPI_Request_free(&request);
}

/* Small sends share one request, that is complete from the start. */
static void many_at_once(int rank)
{
    MPI_Request requests[MANY];
    MPI_Status status, statuses[MANY];
    for (int i = 0; i < MANY; i++) {
        if (rank == 0)
            post(i, MPI_ANY_SOURCE, 6, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Isend(space[i], ++next_size, MPI_BYTE, 0, 6, MPI_COMM_WORLD, &requests[i]);
    }
    int count = 0, indices[MANY];
    if (rank == 0) {
        TELLING(MPI_Waitany(4, requests + MANY - 4, indices, &status));
        MPI_Waitsome(4, requests + 2, &count, indices, statuses);
        while (count--)
            tell(&statuses[count], __LINE__ - 2);
        for (count = 0; !count;)
            MPI_Testany(2, requests, indices, &count, &status);
        tell(&status, __LINE__ - 1);
    }
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE); /* @rest */
}

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    out_of_order(rank);
    across_communicators(rank);
    across_communicators(rank);
    between_groups(rank);
    after_a_cancel(rank);
    by_probes(rank);
    persistently(rank);
    many_at_once(rank);
    return MPI_Finalize();
}
