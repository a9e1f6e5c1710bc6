/* The graphs of openmp.c under oneTBB, on OMP_NUM_THREADS threads. */
#include "work.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_for_each.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <cstdio>
#include <list>

static void fan_out()
{
    work(10);
    tbb::task_group group;
    for (int i = 0; i < 8; i++)
        group.run([] { work(10); }); /* @fan */
    group.wait();
}

static void descend(int levels)
{
    work(5);
    if (levels)
        tbb::parallel_invoke([=] { descend(levels - 1); }, [=] { descend(levels - 1); });
}

/* The wavefront, a diagonal at a time. */
static void chains()
{
    tbb::task_group group;
    for (int length : {1, 2, 3, 4, 3, 2, 1}) {
        while (length--)
            group.run([] { work(4); });
        group.wait();
    }
}

static void nested_loops()
{
    tbb::parallel_for(0, 3, [](int) {
        work(10);
        tbb::parallel_for(0, 10, 2, [](int) { work(10); });
    });
}

static void algorithms()
{
    using range = tbb::blocked_range<long>;
    auto add = [](range part, long sum) {
        work(2.5 * (double)part.size());
        return sum + (long)part.size();
    };
    printf("%ld\n", tbb::parallel_reduce(range(0, 32, 4), 0L, add, std::plus<long>()));
    std::list<int> items(3);
    tbb::parallel_for_each(items, [](int) { work(10); });
    int generations[] = {1, 1};
    tbb::parallel_for_each(generations, [](int left, tbb::feeder<int> &feeder) {
        work(5);
        if (left)
            feeder.add(left - 1);
    });
}

static void pipeline()
{
    int left = 4;
    auto stage = [&](tbb::flow_control &flow) {
        if (!left--)
            flow.stop();
    };
    tbb::parallel_pipeline(2,
                           tbb::make_filter<void, void>(tbb::filter_mode::serial_in_order, stage));
}

static void exception()
{
    tbb::task_group group;
    group.run([] { throw 7; });
    try {
        group.wait();
    } catch (int thrown) {
        printf("%d\n", thrown);
    }
}

int main(int argc, char **argv)
{
    static const graph GRAPHS[] = {{"fan_out", fan_out},       {"recursion", [] { descend(3); }},
                                   {"chains", chains},         {"nested_loops", nested_loops},
                                   {"algorithms", algorithms}, {"pipeline", pipeline},
                                   {"exception", exception},   {}};
    const char *text = getenv("OMP_NUM_THREADS");
    int threads = text ? (int)strtol(text, nullptr, 10) : 2;
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute([&] { return run_named(GRAPHS, argv[argc - 1]); });
}
