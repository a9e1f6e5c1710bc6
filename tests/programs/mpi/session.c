/* Uses MPI through a session, with no MPI_Init and no MPI_COMM_WORLD, on 2 ranks. */
#include "tally.h"

int main(void)
{
#if MPI_VERSION >= 4
    MPI_Session session;
    MPI_Group group;
    MPI_Comm all;
    CALL(0, Session_init, MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    CALL(0, Comm_create_from_group, group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &all);
    MPI_Comm_rank(all, &rank);
    take_received();
    CALL(24, Alltoall, out, 3, MPI_INT, in, 3, MPI_INT, all);
    RECEIVED();
    MPI_Group_free(&group);
    CALL(0, Comm_disconnect, &all);
    CALL(0, Session_finalize, &session);
#endif
    return 0;
}
