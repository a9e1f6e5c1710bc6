/* A hundred times, a function faults 30 pages and then a region 70. */
#include "faults.h"

#include <rubato/region.h>

void fill(void);

__attribute__((noinline)) void fill(void)
{
    fault_pages(30);
}

int main(void)
{
    for (int step = 0; step < 100; step++) {
        fill();
        rubato_begin("halo");
        fault_pages(70);
        rubato_end("halo");
    }
    return 0;
}
