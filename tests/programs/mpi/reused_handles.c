/* Frees types and persistent requests, whose handles MPI then gives to others of another size. */
#include "tally.h"

#define LIVE_REQUESTS 3000

static void reuse_types(void)
{
    for (int items = 1; items <= 20; items++) {
        MPI_Datatype type;
        MPI_Type_contiguous(items, MPI_INT, &type);
        MPI_Type_commit(&type);
        CALL(4 * items, Sendrecv, out, 1, type, rank, 0, in, 1, type, rank, 0, WORLD,
             MPI_STATUS_IGNORE);
        CALL(0, Type_free, &type);
        RECEIVED();
    }
}

/* The two kinds swap places each round, so a receive gets a handle that was a send's. */
static void reuse_requests(void)
{
    static MPI_Request requests[LIVE_REQUESTS];
    static int received[LIVE_REQUESTS][8];
    for (int round = 0; round < 3; round++) {
        int bytes = 0;
        for (int i = 0; i < LIVE_REQUESTS; i++) {
            const int items = 1 + (i + round) % 7;
            if ((i + round) % 2) {
                CALL(0, Recv_init, received[i], 8, MPI_INT, rank, 0, WORLD, &requests[i]);
            } else {
                CALL(0, Send_init, out, items, MPI_INT, rank, 0, WORLD, &requests[i]);
                bytes += 4 * items;
            }
        }
        CALL(bytes, Startall, LIVE_REQUESTS, requests);
        CALL(0, Waitall, LIVE_REQUESTS, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < LIVE_REQUESTS; i++)
            CALL(0, Request_free, &requests[i]);
    }
}

static void free_the_type_of_a_request(void)
{
    MPI_Datatype type;
    MPI_Request request;
    MPI_Type_contiguous(9, MPI_INT, &type);
    MPI_Type_commit(&type);
    CALL(0, Send_init, out, 1, type, 1 - rank, 0, WORLD, &request);
    CALL(0, Type_free, &type);
    CALL(36, Start, &request);
    CALL(0, Recv, in, 9, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    WAIT(&request);
    CALL(0, Request_free, &request);
    RECEIVED();
}

int main(void)
{
    begin();
    reuse_types();
    reuse_requests();
    free_the_type_of_a_request();
    return end();
}
