/* A loop of messages from one rank to itself. */
#include "loop.h"

#include <mpi.h>

static void message_self(void)
{
    int sent = 0;
    int received = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&sent, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    time_loop(message_self, NULL, 3);
    return MPI_Finalize();
}
