/* Every point-to-point, persistent, partitioned and completion call, on 2 ranks. */
#include "tally.h"

#define IGNORE MPI_STATUS_IGNORE

static int peer;
static MPI_Request requests[2];

/* The receive is posted before the barrier, as a ready send needs. */
static void expect_message(void)
{
    SIZED(0, Irecv, in, 64, MPI_INT, peer, 1, WORLD, &requests[1]);
    CALL(0, Barrier, WORLD);
}

static void finish_message(void)
{
    MPI_Status status;
    int items = 0;
    CALL(0, Wait, &requests[1], &status);
    MPI_Get_count(&status, MPI_INT, &items);
    RESULT(10000 * status.MPI_SOURCE + 100 * status.MPI_TAG + items);
    RECEIVED();
}

#define MODE(blocking, nonblocking, pairs)                                           \
    do {                                                                             \
        expect_message();                                                            \
        SIZED(8 * (pairs), blocking, out, pairs, pair, peer, 1, WORLD);              \
        finish_message();                                                            \
        expect_message();                                                            \
        SIZED(8 * (pairs), nonblocking, out, pairs, pair, peer, 1, WORLD, requests); \
        WAIT(requests);                                                              \
        finish_message();                                                            \
        SIZED(0, blocking##_init, out, pairs, pair, peer, 1, WORLD, requests);       \
        expect_message();                                                            \
        CALL(8 * (pairs), Start, requests);                                          \
        WAIT(requests);                                                              \
        finish_message();                                                            \
        CALL(0, Request_free, requests);                                             \
    } while (0)

static void send_in_each_mode(void)
{
    static char space[4096];
    void *detached = NULL;
    count length = 0;
    SIZED(0, Buffer_attach, space, sizeof space);
    MODE(Send, Isend, 3);
    MODE(Bsend, Ibsend, 5);
    MODE(Ssend, Issend, 7);
    MODE(Rsend, Irsend, 11);
    SIZED(0, Buffer_detach, &detached, &length);
    RESULT(length);
}

static void exchange(void)
{
    SIZED(24, Sendrecv, out, 3, pair, peer, 2, in, 50, MPI_INT, peer, 2, WORLD, IGNORE);
    RECEIVED();
    SIZED(40, Sendrecv_replace, in, 5, pair, peer, 3, peer, 3, WORLD, IGNORE);
    RECEIVED();
#if MPI_VERSION >= 4
    SIZED(28, Isendrecv, out, 7, MPI_INT, peer, 4, in, 50, MPI_INT, peer, 4, WORLD, requests);
    WAIT(requests);
    RECEIVED();
    SIZED(36, Isendrecv_replace, in, 9, MPI_INT, peer, 5, peer, 5, WORLD, requests);
    WAIT(requests);
    RECEIVED();
#endif
}

static void probe(void)
{
    MPI_Message message;
    MPI_Status status;
    for (int tag = 0; tag < 3; tag++)
        SIZED(16, Send, out, 4, MPI_INT, peer, tag, WORLD);
    CALL(0, Probe, MPI_ANY_SOURCE, 0, WORLD, &status);
    RESULT(status.MPI_SOURCE);
    for (int found = 0; !found;)
        CALL(0, Iprobe, peer, 0, WORLD, &found, IGNORE);
    SIZED(0, Recv, in, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
    CALL(0, Mprobe, peer, 1, WORLD, &message, IGNORE);
    SIZED(0, Mrecv, in + 4, 4, MPI_INT, &message, IGNORE);
    for (int found = 0; !found;)
        CALL(0, Improbe, peer, 2, WORLD, &found, &message, IGNORE);
    SIZED(0, Imrecv, in + 8, 4, MPI_INT, &message, requests);
    WAIT(requests);
    RECEIVED();
}

/* Starts both requests again, and repeats a call until it has set `done`. */
#define COMPLETE(name, ...)                                 \
    do {                                                    \
        CALL(52, Startall, 2, requests);                    \
        for (done = 0; !done;)                              \
            CALL(0, name, __VA_ARGS__);                     \
        CALL(0, Waitall, 2, requests, MPI_STATUSES_IGNORE); \
        RECEIVED();                                         \
    } while (0)

static void complete_in_each_way(void)
{
    int done = 0;
    int which[2];
    MPI_Status statuses[2];
    SIZED(0, Recv_init, in, 13, MPI_INT, peer, 6, WORLD, &requests[0]);
    SIZED(0, Send_init, out, 13, MPI_INT, peer, 6, WORLD, &requests[1]);
    COMPLETE(Test, requests, &done, statuses);
    COMPLETE(Testall, 2, requests, &done, statuses);
    COMPLETE(Testany, 2, requests, which, &done, statuses);
    COMPLETE(Testsome, 2, requests, &done, which, statuses);
    COMPLETE(Waitsome, 2, requests, &done, which, statuses);
    COMPLETE(Request_get_status, requests[0], &done, statuses);
    CALL(52, Startall, 2, requests);
    CALL(0, Waitany, 2, requests, &which[0], statuses);
    CALL(0, Waitany, 2, requests, &which[1], statuses);
    RESULT(which[0] + which[1]);
    CALL(0, Request_free, &requests[0]);
    CALL(0, Request_free, &requests[1]);

    SIZED(0, Irecv, in, 1, MPI_INT, peer, 7, WORLD, requests);
    CALL(0, Cancel, requests);
    CALL(0, Wait, requests, statuses);
    MPI_Test_cancelled(statuses, &done);
    RESULT(done);
}

static void send_partitions(void)
{
#if MPI_VERSION >= 4
    int last[] = {3};
    CALL(0, Precv_init, in, 4, 5, MPI_INT, peer, 8, WORLD, MPI_INFO_NULL, &requests[0]);
    CALL(0, Psend_init, out, 4, 5, MPI_INT, peer, 8, WORLD, MPI_INFO_NULL, &requests[1]);
    CALL(80, Startall, 2, requests);
    CALL(0, Pready, 0, requests[1]);
    CALL(0, Pready_range, 1, 2, requests[1]);
    CALL(0, Pready_list, 1, last, requests[1]);
    for (int arrived = 0; !arrived;)
        CALL(0, Parrived, requests[0], 3, &arrived);
    CALL(0, Waitall, 2, requests, MPI_STATUSES_IGNORE);
    RECEIVED();
    CALL(0, Request_free, &requests[0]);
    CALL(0, Request_free, &requests[1]);
#endif
}

static void send_to_nobody(void)
{
    SIZED(0, Send, out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    SIZED(0, Recv, in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORE);
    SIZED(0, Send_init, out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, requests);
    CALL(0, Start, requests);
    WAIT(requests);
    CALL(0, Request_free, requests);
    SIZED(rank == 0 ? 36 : 0, Sendrecv, out, 9, MPI_INT, rank == 0 ? 1 : MPI_PROC_NULL, 0, in, 9,
          MPI_INT, rank == 1 ? 0 : MPI_PROC_NULL, 0, WORLD, IGNORE);
    RECEIVED();
}

int main(void)
{
    begin();
    peer = 1 - rank;
    send_in_each_mode();
    exchange();
    probe();
    complete_in_each_way();
    send_partitions();
    send_to_nobody();
    return end();
}
