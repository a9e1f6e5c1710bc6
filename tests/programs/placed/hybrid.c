/* Each rank's OpenMP threads as "rankR", and the threads that MPI made as "helperR". */
#include "tell.h"

#include <dirent.h>
#include <mpi.h>
#include <omp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_recorders(const char *status_path)
{
    char name[32] = "";
    FILE *status = fopen(status_path, "r");
    bool found = status && fscanf(status, "Name: %31s", name) == 1 && strcmp(name, "rubato") == 0;
    if (status)
        fclose(status);
    return found;
}

static void tell_of_others(const char *label)
{
    DIR *tasks = opendir("/proc/self/task");
    long number = 0;
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[320];
        snprintf(path, sizeof path, "/proc/self/task/%s/status", task->d_name);
        if (task->d_name[0] != '.' && strtol(task->d_name, NULL, 10) != getpid() &&
            !is_recorders(path))
            tell_of(path, label, number++);
    }
    if (tasks)
        closedir(tasks);
}

int main(void)
{
    int provided, rank;
    char label[32];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(label, sizeof label, "helper%d", rank);
    tell_of_others(label);
    snprintf(label, sizeof label, "rank%d", rank);
#pragma omp parallel
    tell(label, omp_get_thread_num());
    MPI_Finalize();
}
