/*
 * pages THREADS PAGES NAPS: thread T, from 1, touches T times PAGES new pages in the region
 * "touch", and then sleeps NAPS times in the region "nap". With MPI, rank R does R + 1 times that.
 * With LEAVE set, the first thread ends at once.
 */
#include "../../../include/rubato/region.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static long pages, naps;

static void *work(void *number)
{
    size_t size = (size_t)((long)number * pages * getpagesize());
    volatile char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    rubato_begin("touch");
    for (size_t at = 0; at < size; at += (size_t)getpagesize())
        memory[at] = 1;
    rubato_end("touch");
    for (long nap = 0; nap < naps; nap++) {
        rubato_begin("nap");
        usleep(1000);
        rubato_end("nap");
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int rank = 0;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    if (argc != 4)
        return 2;
    long count = strtol(argv[1], NULL, 10);
    pages = (rank + 1) * strtol(argv[2], NULL, 10);
    naps = strtol(argv[3], NULL, 10);
    pthread_t threads[16];
    for (long i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, work, (void *)(i + 1));
    if (getenv("LEAVE"))
        pthread_exit(NULL);
    work((void *)1);
    for (long i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
