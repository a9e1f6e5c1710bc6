// One barrier behind the C++ binding of MPI, and one behind a standard algorithm.
#include <mpi.h>

#include <algorithm>
#include <array>

static volatile int calls;

namespace mesh
{
struct Grid {
    __attribute__((noinline)) void exchange(int rounds);
};

void Grid::exchange(int rounds)
{
    MPI::COMM_WORLD.Barrier(); // @member
    calls = rounds;
}
} // namespace mesh

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    mesh::Grid().exchange(argc);
    std::array<MPI_Comm, 1> communicators = {MPI_COMM_WORLD};
    std::for_each(communicators.begin(), communicators.end(), MPI_Barrier); // @algorithm
    MPI_Finalize();
    return 0;
}
