/* A million instructions, and then eight tasks of as many, which this thread runs one by one. */
#include "../../../include/rubato/task.h"
#include "compute.h"

int main(void)
{
    static char tasks[8];
    compute(1000000);
    for (size_t i = 0; i < sizeof tasks; i++)
        rubato_task_spawn(&tasks[i], tasks);
    rubato_wait_begin();
    for (size_t i = 0; i < sizeof tasks; i++) {
        rubato_task_begin(&tasks[i]);
        compute(1000000);
        rubato_task_end();
    }
    rubato_wait_end(tasks);
    return 0;
}
