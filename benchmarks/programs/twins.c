/* A loop of calls of one small function, and of its twin, which no tool is asked to probe. */
#include "loop.h"

static volatile long sum;

__attribute__((noinline)) void chosen(void)
{
    sum += 3;
}

__attribute__((noinline)) void unselected(void)
{
    sum += 5;
}

int main(void)
{
    time_loop(chosen, unselected, 1);
    return 0;
}
