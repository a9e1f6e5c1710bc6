/* Calls that fail, on 2 ranks. The handler counts errors, so one raised by a tool would show. */
#include "tally.h"

static int errors;

static void count_error(MPI_Comm *communicator, int *code, ...)
{
    errors++;
}

/* Debian's MPICH has no other way through these calls; spawn.c and connect.c are for Open MPI. */
static void fail_to_connect(void)
{
    MPI_Comm other;
    MPI_Info hints = MPI_INFO_NULL;
    char *program = "";
    const int one = 1;
    FAILS(Comm_spawn, program, MPI_ARGV_NULL, 1, hints, 0, MPI_COMM_NULL, &other, NULL);
    FAILS(Comm_spawn_multiple, 1, &program, MPI_ARGVS_NULL, &one, &hints, 0, MPI_COMM_NULL, &other,
          NULL);
    FAILS(Comm_accept, "", hints, 0, MPI_COMM_NULL, &other);
    FAILS(Comm_connect, "", hints, 0, MPI_COMM_NULL, &other);
    FAILS(Comm_join, -1, NULL);
}

int main(void)
{
    MPI_Errhandler handler;
    MPI_Request request = MPI_REQUEST_NULL;
    begin();
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);

    FAILS(Send, out, 5, MPI_INT, ranks, 0, WORLD);
    FAILS(Send, out, -5, MPI_INT, 0, 0, WORLD);
    FAILS(Send, out, 5, MPI_DATATYPE_NULL, 0, 0, WORLD);
    FAILS(Send, out, 5, MPI_INT, 0, 0, MPI_COMM_NULL);
    FAILS(Bcast, out, 5, MPI_INT, ranks, WORLD);
    FAILS(Allreduce, out, in, 5, MPI_INT, MPI_OP_NULL, WORLD);
    FAILS(Alltoall, out, 5, MPI_INT, in, 5, MPI_INT, MPI_COMM_NULL);
    FAILS(Neighbor_alltoall, out, 5, MPI_INT, in, 5, MPI_INT, MPI_COMM_NULL);
    FAILS(Send_init, out, 5, MPI_INT, ranks, 0, WORLD, &request);
    FAILS(Start, &request);
    CALL(20, Send, out, 5, MPI_INT, 1 - rank, 0, WORLD);
    FAILS(Recv, in, 2, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);

    fail_to_connect();

    /* No data, so no type: MPICH allows it. */
    const int counts[] = {rank == 0 ? 3 : 0, rank == 1 ? 3 : 0};
    const int offsets[] = {0, 0};
#ifdef MPICH
    CALL(0, Send, NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, WORLD);
    MPI_Datatype types[] = {MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
#else
    MPI_Datatype types[] = {MPI_INT, MPI_INT};
#endif
    types[rank] = MPI_INT;
    CALL(12, Alltoallw, out, counts, offsets, types, in, counts, offsets, types, WORLD);

    RESULT(errors);
    MPI_Errhandler_free(&handler);
    return end();
}
