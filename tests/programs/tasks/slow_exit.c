/* A library that spins as the process ends, as LLVM's runtime does for a preempted worker. */
#include "work.h"

__attribute__((destructor)) static void spin(void)
{
    work(20);
}
