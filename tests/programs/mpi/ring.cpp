/* The calls of ring.F90, from the methods of a class template. */
#include <mpi.h>

#include <array>
#include <iostream>
#include <numeric>

namespace solver
{

template <typename Item> struct Ring {
    int peer;
    std::array<Item, 64> outgoing{}, incoming{};

    void exchange()
    {
        MPI_Request requests[2];
        MPI_Irecv(&incoming[0], 3, MPI_INT, peer, 0, world, &requests[0]); // @first_receive
        MPI_Irecv(&incoming[8], 5, MPI_INT, peer, 1, world, &requests[1]); // @second_receive
        MPI_Send(outgoing.data(), 3, MPI_INT, peer, 0, world);             // @first_send
        MPI_Send(outgoing.data(), 5, MPI_INT, peer, 1, world);             // @second_send
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);                     // @wait
        for (Item &item : outgoing)
            item++;
    }

    void share()
    {
        MPI_Request request;
        Item *all = incoming.data();
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 7, MPI_INT, world); // @gather
        MPI_Bcast(all, 11, MPI_INT, 1, world);                                     // @broadcast
        MPI_Send_init(outgoing.data(), 13, MPI_INT, peer, 2, world, &request);     // @prepare
        MPI_Start(&request);                                                       // @start
        MPI_Recv(all + 19, 13, MPI_INT, peer, 2, world, MPI_STATUS_IGNORE);        // @receive
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                     // @complete
    }

    MPI_Comm world = MPI_COMM_WORLD;
};

} // namespace solver

/* Not `main`, so that load_late.c can call it too. */
extern "C" int play()
{
    int rank = 0;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    solver::Ring<int> ring{1 - rank};
    ring.outgoing.fill(100 * ring.peer);
    for (int round = 0; round < 10; round++)
        ring.exchange();
    ring.share();
    if (rank == 0)
        std::cout << std::accumulate(ring.incoming.begin(), ring.incoming.end(), 0) << std::endl;
    MPI_Finalize();
    return 0;
}

int main()
{
    return play();
}
