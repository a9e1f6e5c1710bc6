/* A fixed amount of arithmetic with no call in it, and the nanoseconds that it took. */
#include "now.h"

#include <stdio.h>

int main(void)
{
    const long long start = now_ns();
    unsigned long state = 1;
    for (long round = 0; round < 400000000; round++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
    printf("figures %lld\n", now_ns() - start);
    return 0;
}
