/* An OpenMP team; with "shrinking" after teams of other sizes, with "target" after a target task.
 */
#include "tell.h"

#include <omp.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *history = argc > 1 ? argv[1] : "";
    if (strcmp(history, "target") == 0) {
#pragma omp target nowait
        {
        }
#pragma omp taskwait
    }
    for (int i = 0; strcmp(history, "shrinking") == 0 && i < 21; i++) {
#pragma omp parallel num_threads(i % 2 ? 2 : omp_get_max_threads())
        usleep(1);
    }
    if (*history)
        usleep(200000); /* for the workers that were let go to end */
#pragma omp parallel
    tell("thread", omp_get_thread_num());
}
