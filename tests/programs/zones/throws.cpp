/* Recursive C++ code that throws, in several threads; with an argument, one after another. */
#include "counted.h"

#include <stdexcept>
#include <thread>
#include <vector>

namespace solver
{
struct Guard {
    long &destroyed;
    ~Guard()
    {
        destroyed++;
    }
};

template <int step> struct Tree {
    KEPT static long descend(int depth, long &destroyed);
};

KEPT void fail(int depth)
{
    COUNT();
    if (depth == 0)
        throw std::runtime_error("leaf");
}

KEPT long rethrow(int depth, long &destroyed)
{
    COUNT();
    try {
        return Tree<1>::descend(depth, destroyed);
    } catch (const std::runtime_error &) {
        if (depth < 6)
            throw;
        return depth;
    }
}

template <int step> long Tree<step>::descend(int depth, long &destroyed)
{
    COUNT();
    Guard guard{destroyed};
    fail(depth);
    return 1 + rethrow(depth - step, destroyed);
}
} // namespace solver

int main(int argc, char **)
{
    std::vector<std::thread> team;
    long destroyed[4] = {}, sums[4] = {};
    for (int i = 0; i < 4; i++) {
        team.emplace_back([&, i] {
            for (int round = 0; round < 200; round++)
                sums[i] += solver::rethrow(9, destroyed[i]);
        });
        if (argc > 1)
            team.back().join();
    }
    for (auto &thread : team)
        if (thread.joinable())
            thread.join();
    for (int i = 0; i < 4; i++)
        if (destroyed[i] != 2000 || sums[i] != 1800)
            return 99;
}
