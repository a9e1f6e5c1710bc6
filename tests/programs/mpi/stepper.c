/*
 * stepper WORK: repeats one piece of work and an exchange, for a test to disturb. It makes the file
 * "ready" once it is under way, and ends when the file "done" appears.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    AREA = 16 << 20,
    MESSAGE = 256 << 10,
};

static int rank, size;
static char file_name[32];
static volatile char *area;

static void must(int succeeded)
{
    if (!succeeded) {
        perror("stepper");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void compute(void)
{
    double x = 1;
    for (int i = 0; i < 1000000; i++) {
        x = x * 0.5 + 1;
        __asm__ volatile("" : "+m"(x));
    }
}

static void save(void)
{
    static const char STATE[PAGE];
    compute();
    int file = open(file_name, O_WRONLY | O_CREAT, 0666); /* @open */
    must(file >= 0 && write(file, STATE, sizeof STATE) == sizeof STATE && close(file) == 0);
}

static void touch(void)
{
    compute();
    for (size_t at = 0; at < AREA; at += PAGE)
        (void)area[at];
}

static void use_memory(void)
{
    static char memory[AREA];
    if (!area)
        area = memset(memory, 1, AREA);
    touch();
}

static void use_mapped_file(void)
{
    if (!area) {
        int file = open(file_name, O_RDWR | O_CREAT, 0666);
        must(file >= 0 && posix_fallocate(file, 0, AREA) == 0);
        area = mmap(NULL, AREA, PROT_READ, MAP_SHARED, file, 0);
        must(area != MAP_FAILED);
    }
    touch();
}

static void exchange(void)
{
    static char message[MESSAGE];
    compute();
    MPI_Sendrecv_replace(message, MESSAGE, MPI_BYTE, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static const struct work {
    const char *name;
    void (*step)(void);
} WORKS[] = {{"compute", compute},        {"save", save},         {"memory", use_memory},
             {"mapped", use_mapped_file}, {"exchange", exchange}, {0}};

/* Waits as programs do that overlap their messages. */
static void agree_by_polling(int *done)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, done, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD, &request);
    for (int complete = 0; !complete;)
        MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
} // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it knows no MPI_Test

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    snprintf(file_name, sizeof file_name, "state.%d", rank);
    const struct work *work = WORKS;
    while (argc > 1 && work->name && strcmp(work->name, argv[1]) != 0)
        work++;
    if (!work->name)
        return 2;
    for (int done = 0, step = 0; !done; step++) {
        work->step();
        if (step == 10)
            close(creat("ready", 0666));
        done = access("done", F_OK) == 0;
        if (argc > 2)
            agree_by_polling(&done);
        else
            MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD); /* @meet */
    }
    return MPI_Finalize();
}
