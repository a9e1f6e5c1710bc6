/* MPI calls back into the program, which calls MPI from there. Prints what it saw, on 2 ranks. */
#include <errno.h>
#include <mpi.h>
#include <stdio.h>

static int seen;

static int sum_over(MPI_Comm communicator, int value)
{
    int sum = 0;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, communicator);
    return sum;
}

static int on_copy(MPI_Comm old, int key, void *state, void *value, void *copy, int *copied)
{
    seen += sum_over(old, 1);
    *(void **)copy = value;
    *copied = 1;
    return MPI_SUCCESS;
}

static int on_delete(MPI_Comm communicator, int key, void *value, void *state)
{
    seen += sum_over(MPI_COMM_WORLD, 10);
    return MPI_SUCCESS;
}

static void on_error(MPI_Comm *communicator, int *code, ...)
{
    seen += sum_over(MPI_COMM_WORLD, 100);
}

static void on_reduce(void *in, void *inout, int *count, MPI_Datatype *type)
{
    MPI_Reduce_local(in, inout, *count, *type, MPI_PROD);
}

int main(void)
{
    int rank = 0;
    int key = 0;
    MPI_Comm copy;
    MPI_Errhandler handler;
    MPI_Op multiply;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    MPI_Comm_create_keyval(on_copy, on_delete, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);

    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);

    const int factor = 6 + rank;
    int product = 0;
    MPI_Op_create(on_reduce, 1, &multiply);
    MPI_Reduce(&factor, &product, 1, MPI_INT, multiply, 0, MPI_COMM_WORLD);

    errno = EDOM;
    MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    const int kept = errno == EDOM;

    /* MPI_Finalize deletes this attribute first, which is how libraries clean up. */
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Finalize();
    if (rank == 0)
        printf("seen %d, product %d, errno kept %d\n", seen, product, kept);
    return 0;
}
