/* Messages whose ends, tags and sizes a test knows, on three ranks. The argument is the rounds. */
#include <rubato/region.h>

#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static char sent[1000], received[1000];

/* To the next rank of the communicator: 100 bytes, plus the sender's rank in the world. */
static void pass_on(MPI_Comm ring, int world_rank, int tag)
{
    int rank;
    MPI_Request requests[2];
    MPI_Comm_rank(ring, &rank);
    MPI_Irecv(received, 1000, MPI_CHAR, MPI_ANY_SOURCE, tag, ring, &requests[0]);
    int size = 100 + world_rank, next = (rank + 1) % 3;
    MPI_Isend(sent, size, MPI_CHAR, next, tag, ring, &requests[1]); /* @isend */
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm backwards, pair;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &pair);
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        pass_on(MPI_COMM_WORLD, rank, 7);
        pass_on(backwards, rank, 8);
    }
    MPI_Ibcast(sent, 40, MPI_CHAR, 0, backwards, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Reduce(sent, received, 2, MPI_INT, MPI_SUM, 0, pair);

    rubato_begin("late \"one\"\n");
    if (rank == 1) {
        MPI_Recv(received, 0, MPI_CHAR, 2, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        usleep(200000);
        MPI_Send(sent, 9, MPI_CHAR, 2, 9, MPI_COMM_WORLD); /* @late */
    } else if (rank == 2) {
        MPI_Sendrecv(sent, 0, MPI_CHAR, 1, 5, received, 9, MPI_CHAR, 1, 9, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    rubato_end("late \"one\"\n");

    rubato_begin("write");
    int file = open("written", O_WRONLY | O_CREAT, 0666);
    ssize_t size = write(file, sent, 77);
    close(file);
    rubato_end("write");
    MPI_Finalize();
    return size != 77;
}
