// Has every thread of TBB's arena, which TBB sizes itself, take one task.
#include "tell.h"

#include <atomic>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <unistd.h>

int main()
{
    int threads = tbb::this_task_arena::max_concurrency();
    std::atomic<int> arrived{0};
    auto work = [&](int) {
        tell("thread", tbb::this_task_arena::current_thread_index());
        for (arrived++; arrived < threads;)
            usleep(1000);
    };
    tbb::parallel_for(0, threads, work, tbb::simple_partitioner());
}
