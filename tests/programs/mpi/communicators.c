/* Every way to make a communicator within one world, on 2 ranks. */
#include "tally.h"

static MPI_Comm made;

/* Each communicator is used once, since its handle may be that of an earlier one of another size.
 */
static void use(int members)
{
    CALL(4 * members, Alltoall, out, 1, MPI_INT, in, 1, MPI_INT, made);
    RECEIVED();
    CALL(0, Comm_free, &made);
}

static void make_topologies(void)
{
    static const int SHAPE[] = {2, 1};
    static const int SECOND[] = {0, 1};
    const int one = 1;
    const int peer = 1 - rank;
    MPI_Comm grid;
    CALL(0, Cart_create, WORLD, 2, SHAPE, SECOND, 0, &grid);
    CALL(0, Cart_sub, grid, SECOND, &made);
    use(1);
    CALL(0, Comm_free, &grid);
    CALL(0, Dist_graph_create, WORLD, 1, &rank, &one, &peer, &one, MPI_INFO_NULL, 0, &made);
    use(2);
}

int main(void)
{
    MPI_Group all;
    MPI_Info hints;
    MPI_Request request;
    begin();
    MPI_Comm_group(WORLD, &all);
    MPI_Info_create(&hints);
    CALL(0, Comm_dup, WORLD, &made);
    CALL(0, Comm_set_info, made, hints);
    use(2);
    CALL(0, Comm_split, WORLD, rank, 0, &made);
    use(1);
    CALL(0, Comm_dup_with_info, WORLD, hints, &made);
    use(2);
    CALL(0, Comm_idup, MPI_COMM_SELF, &made, &request);
    WAIT(&request);
    use(1);
    CALL(0, Comm_create, WORLD, all, &made);
    use(2);
    CALL(0, Comm_create_group, WORLD, all, 5, &made);
    use(2);
    CALL(0, Comm_split_type, WORLD, MPI_COMM_TYPE_SHARED, 0, hints, &made);
    use(2);
    CALL(0, Comm_split, WORLD, MPI_UNDEFINED, 0, &made);
    RESULT(made == MPI_COMM_NULL);
    make_topologies();
#if MPI_VERSION >= 4
    MPI_Group own;
    MPI_Group other;
    MPI_Group_incl(all, 1, &rank, &own);
    MPI_Group_excl(all, 1, &rank, &other);
    CALL(0, Comm_idup_with_info, WORLD, hints, &made, &request);
    WAIT(&request);
    use(2);
    CALL(0, Intercomm_create_from_groups, own, 0, other, 0, "both", hints, MPI_ERRORS_RETURN,
         &made);
    use(1);
    MPI_Group_free(&own);
    MPI_Group_free(&other);
#endif
    CALL(0, Pcontrol, 1);
    MPI_Info_free(&hints);
    MPI_Group_free(&all);
    return end();
}
