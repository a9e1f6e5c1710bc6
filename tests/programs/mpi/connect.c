/* Two ranks find each other again through a port, and through a socket in the working directory. */
#include "tally.h"

#include <sys/socket.h>
#include <sys/un.h>

static int connect_ranks(void)
{
    const struct sockaddr_un address = {AF_UNIX, "socket"};
    const int own = socket(AF_UNIX, SOCK_STREAM, 0);
    if (rank == 0 && (bind(own, (const void *)&address, sizeof address) || listen(own, 1)))
        abort();
    CALL(0, Barrier, WORLD);
    if (rank == 1 && connect(own, (const void *)&address, sizeof address))
        abort();
    return rank == 0 ? accept(own, NULL, NULL) : own;
}

static void use(MPI_Comm other)
{
    CALL(12, Sendrecv, out, 3, MPI_INT, 0, 0, in, 3, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    RECEIVED();
    CALL(0, Comm_disconnect, &other);
}

int main(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm other;
    begin();
    if (rank == 0)
        CALL(0, Open_port, MPI_INFO_NULL, port);
    CALL(rank == 0 ? sizeof port : 0, Bcast, port, sizeof port, MPI_CHAR, 0, WORLD);
    if (rank == 0)
        CALL(0, Comm_accept, port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
    else
        CALL(0, Comm_connect, port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
    use(other);
    if (rank == 0)
        CALL(0, Close_port, port);
    CALL(0, Comm_join, connect_ranks(), &other);
    use(other);
    return end();
}
