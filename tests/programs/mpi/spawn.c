/* One rank starts a world of 2 ranks and then a world of 1, and sends each a message. */
#include "tally.h"

static void greet(MPI_Comm others, int root)
{
    CALL(root == MPI_ROOT ? 20 : 0, Bcast, in, 5, MPI_INT, root, others);
    RECEIVED();
    CALL(0, Comm_disconnect, &others);
}

int main(int argc, char **argv)
{
    MPI_Comm others;
    begin();
    MPI_Comm_get_parent(&others);
    if (others != MPI_COMM_NULL) {
        greet(others, 0);
        return end();
    }
    const int one = 1;
    MPI_Info hints = MPI_INFO_NULL;
    CALL(0, Comm_spawn, argv[0], MPI_ARGV_NULL, 2, hints, 0, WORLD, &others, MPI_ERRCODES_IGNORE);
    greet(others, MPI_ROOT);
    CALL(0, Comm_spawn_multiple, 1, argv, MPI_ARGVS_NULL, &one, &hints, 0, WORLD, &others,
         MPI_ERRCODES_IGNORE);
    greet(others, MPI_ROOT);
    return end();
}
