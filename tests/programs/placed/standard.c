/* Makes a thread of C11 and joins it, twice. Exits with the sum of what they returned. */
#include "tell.h"

#include <threads.h>

static int work(void *number)
{
    tell("thread", (long)number);
    return 10 * (int)(long)number;
}

int main(void)
{
    int sum = 0;
    tell("thread", 0);
    for (long number = 1; number <= 2; number++) {
        thrd_t thread;
        int result;
        if (thrd_create(&thread, work, (void *)number) != thrd_success ||
            thrd_join(thread, &result) != thrd_success)
            return 1;
        sum += result;
    }
    return sum;
}
