/* stuck WAY: three ranks work together until the file "hang" appears, and then hang in that way. */
#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static int rank, size, word;
static MPI_Comm reversed;

static void stay_away(void)
{
    for (;;)
        pause();
}

static void one_is_absent(void)
{
    if (rank == 2)
        stay_away();
    MPI_Barrier(MPI_COMM_WORLD); /* @barrier */
}

/* Rank 2 is away too, but no one needs it. */
static void one_never_sends(void)
{
    if (rank == 0)
        MPI_Recv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    stay_away();
}

static void all_send_first(void)
{
    MPI_Ssend(&word, 1, MPI_INT, (size - rank) % size, 0, reversed);
}

static void two_wait_for_each_other(void)
{
    if (rank < 2) {
        MPI_Request request;
        MPI_Irecv(&word, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    stay_away();
}

static void one_skips_a_collective(void)
{
    if (rank == 1)
        MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* From outside, this looks just like one long transfer. */
static void tags_differ(void)
{
    if (rank == 0)
        MPI_Ssend(&word, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(&word, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    stay_away();
}

static void two_poll(void)
{
    if (rank == 2)
        stay_away();
    for (int found = 0; !found;)
        MPI_Iprobe(2, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/* Rank 2 leaves the reduction at once, so it does not wait for rank 0 in a cycle. */
static void one_is_late_for_a_reduction(void)
{
    if (rank == 1)
        stay_away();
    MPI_Reduce(&rank, &word, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
}

static const struct way {
    const char *name;
    void (*hang)(void);
} WAYS[] = {{"absent", one_is_absent},
            {"silent", one_never_sends},
            {"ring", all_send_first},
            {"waits", two_wait_for_each_other},
            {"skip", one_skips_a_collective},
            {"tags", tags_differ},
            {"polls", two_poll},
            {"late", one_is_late_for_a_reduction},
            {0}};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    for (int hangs = 0; !hangs; usleep(10000)) {
        hangs = access("hang", F_OK) == 0;
        MPI_Allreduce(MPI_IN_PLACE, &hangs, 1, MPI_INT, MPI_LOR, reversed);
        close(creat("ready", 0666));
    }
    for (const struct way *way = WAYS; way->name; way++)
        if (!strcmp(way->name, argv[1]))
            way->hang();
    return MPI_Finalize();
}
