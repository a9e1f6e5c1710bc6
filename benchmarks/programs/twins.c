/* A loop of calls of one small function, and of its twin, which no tool is asked to probe. */
#include "loop.h"

static volatile long sum;

#define TWIN(name)                          \
    __attribute__((noipa)) void name(void); \
    void name(void)                         \
    {                                       \
        sum += 3;                           \
    }
TWIN(chosen)
TWIN(unselected)

int main(void)
{
    time_loop(chosen, unselected, 1);
    return 0;
}
