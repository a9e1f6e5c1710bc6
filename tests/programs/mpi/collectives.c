/* Every collective, on 3 ranks. The argument names the function that makes the calls. */
#include "collective.h"

#include <string.h>
#include <sys/mman.h>

#define ROOT 1
#define AT_ROOT(value, otherwise) (rank == ROOT ? (value) : (otherwise))
#define OWN_TYPE AT_ROOT(NO_TYPE, MPI_INT)
#define ROOT_TYPE AT_ROOT(MPI_INT, NO_TYPE)

static const count UNEVEN[] = {2, 3, 7};
static const displacement PLACES[] = {0, 20, 40};
static const displacement OFFSETS[] = {0, 160, 320};

static void plain(void)
{
    const count own = UNEVEN[rank];
    const count owns[] = {own, own, own};
    EACH_FORM(CALL, 0, Barrier, Ibarrier, WORLD);
    COLLECTIVE(AT_ROOT(40, 0), Bcast, Ibcast, in, 5, pair, ROOT, WORLD);
    COLLECTIVE(24, Gather, Igather, out, 3, pair, in, 6, MPI_INT, ROOT, WORLD);
    COLLECTIVE(4 * own, Gatherv, Igatherv, out, own, MPI_INT, in, UNEVEN, PLACES, MPI_INT, ROOT,
               WORLD);
    COLLECTIVE(AT_ROOT(72, 0), Scatter, Iscatter, out, 3, pair, in, 6, MPI_INT, ROOT, WORLD);
    COLLECTIVE(AT_ROOT(96, 0), Scatterv, Iscatterv, out, UNEVEN, PLACES, pair, in, 2 * own, MPI_INT,
               ROOT, WORLD);
    COLLECTIVE(40, Allgather, Iallgather, out, 5, pair, in, 10, MPI_INT, WORLD);
    COLLECTIVE(4 * own, Allgatherv, Iallgatherv, out, own, MPI_INT, in, UNEVEN, PLACES, MPI_INT,
               WORLD);
    COLLECTIVE(48, Alltoall, Ialltoall, out, 2, pair, in, 4, MPI_INT, WORLD);
    COLLECTIVE(48, Alltoallv, Ialltoallv, out, UNEVEN, PLACES, MPI_INT, in, owns, PLACES, MPI_INT,
               WORLD);
    const MPI_Datatype mixed[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
    const MPI_Datatype same[] = {mixed[rank], mixed[rank], mixed[rank]};
    COLLECTIVE(2 + 6 + 28, Alltoallw, Ialltoallw, out, UNEVEN, OFFSETS, mixed, in, owns, OFFSETS,
               same, WORLD);
    COLLECTIVE(44, Reduce, Ireduce, out, in, 11, MPI_INT, MPI_SUM, ROOT, WORLD);
    COLLECTIVE(52, Allreduce, Iallreduce, out, in, 13, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(48, Reduce_scatter, Ireduce_scatter, out, in, UNEVEN, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(60, Reduce_scatter_block, Ireduce_scatter_block, out, in, 5, MPI_INT, MPI_SUM,
               WORLD);
    COLLECTIVE(68, Scan, Iscan, out, in, 17, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(76, Exscan, Iexscan, out, in, 19, MPI_INT, MPI_SUM, WORLD);
}

/* Sizes beyond 32 bits. A broadcast to nobody never touches its buffer. */
static void huge(void)
{
    const long long bytes = 5LL << 30;
    void *buffer = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Datatype whole;
    MPI_Type_contiguous((int)(bytes / 8), MPI_DOUBLE, &whole);
    MPI_Type_commit(&whole);
    SIZED(bytes, Bcast, buffer, 1, whole, 0, MPI_COMM_SELF);
    SIZED(bytes, Bcast, buffer, (count)(bytes / 8), MPI_DOUBLE, 0, MPI_COMM_SELF);
#ifdef LARGE
    SIZED(bytes, Bcast, buffer, bytes, MPI_BYTE, 0, MPI_COMM_SELF);
#endif
    MPI_Type_free(&whole);
    RESULT(munmap(buffer, bytes));
}

static void in_place(void)
{
    const count own = UNEVEN[rank];
    const count mutual[] = {1 + rank, 2 + rank, 3 + rank};
    void *source = AT_ROOT(MPI_IN_PLACE, (void *)out);
    void *target = AT_ROOT(MPI_IN_PLACE, (void *)in);
    COLLECTIVE(24, Gather, Igather, source, AT_ROOT(NO_COUNT, 6), OWN_TYPE, in, 3, pair, ROOT,
               WORLD);
    COLLECTIVE(4 * own, Gatherv, Igatherv, source, AT_ROOT(NO_COUNT, own), OWN_TYPE, in, UNEVEN,
               PLACES, MPI_INT, ROOT, WORLD);
    COLLECTIVE(AT_ROOT(72, 0), Scatter, Iscatter, out, 3, pair, target, AT_ROOT(NO_COUNT, 6),
               OWN_TYPE, ROOT, WORLD);
    COLLECTIVE(AT_ROOT(48, 0), Scatterv, Iscatterv, out, UNEVEN, PLACES, MPI_INT, target,
               AT_ROOT(NO_COUNT, own), OWN_TYPE, ROOT, WORLD);
    COLLECTIVE(40, Allgather, Iallgather, MPI_IN_PLACE, NO_COUNT, NO_TYPE, in, 5, pair, WORLD);
    COLLECTIVE(8 * own, Allgatherv, Iallgatherv, MPI_IN_PLACE, NO_COUNT, NO_TYPE, in, UNEVEN,
               PLACES, pair, WORLD);
    COLLECTIVE(48, Alltoall, Ialltoall, MPI_IN_PLACE, NO_COUNT, NO_TYPE, in, 4, MPI_INT, WORLD);
    COLLECTIVE(24 + 12 * rank, Alltoallv, Ialltoallv, MPI_IN_PLACE, NO_ADDRESS, NO_ADDRESS, NO_TYPE,
               in, mutual, PLACES, MPI_INT, WORLD);
    const MPI_Datatype shorts[] = {MPI_SHORT, MPI_SHORT, MPI_SHORT};
    COLLECTIVE(12 + 6 * rank, Alltoallw, Ialltoallw, MPI_IN_PLACE, NO_ADDRESS, NO_ADDRESS,
               NO_ADDRESS, in, mutual, OFFSETS, shorts, WORLD);
    COLLECTIVE(44, Reduce, Ireduce, source, in, 11, MPI_INT, MPI_MAX, ROOT, WORLD);
    COLLECTIVE(52, Allreduce, Iallreduce, MPI_IN_PLACE, in, 13, MPI_INT, MPI_MAX, WORLD);
    COLLECTIVE(48, Reduce_scatter, Ireduce_scatter, MPI_IN_PLACE, in, UNEVEN, MPI_INT, MPI_MAX,
               WORLD);
    COLLECTIVE(60, Reduce_scatter_block, Ireduce_scatter_block, MPI_IN_PLACE, in, 5, MPI_INT,
               MPI_MAX, WORLD);
    COLLECTIVE(68, Scan, Iscan, MPI_IN_PLACE, in, 17, MPI_INT, MPI_MAX, WORLD);
    COLLECTIVE(76, Exscan, Iexscan, MPI_IN_PLACE, in, 19, MPI_INT, MPI_MAX, WORLD);
}

static void away_from_root(void)
{
    const count own = UNEVEN[rank];
    const count *counts = AT_ROOT(UNEVEN, NO_ADDRESS);
    const displacement *places = AT_ROOT(PLACES, NO_ADDRESS);
    void *source = AT_ROOT(out, NO_ADDRESS);
    void *target = AT_ROOT(in, NO_ADDRESS);
    COLLECTIVE(24, Gather, Igather, out, 3, pair, target, AT_ROOT(6, NO_COUNT), ROOT_TYPE, ROOT,
               WORLD);
    COLLECTIVE(4 * own, Gatherv, Igatherv, out, own, MPI_INT, target, counts, places, ROOT_TYPE,
               ROOT, WORLD);
    COLLECTIVE(AT_ROOT(72, 0), Scatter, Iscatter, source, AT_ROOT(6, NO_COUNT), ROOT_TYPE, in, 3,
               pair, ROOT, WORLD);
    COLLECTIVE(AT_ROOT(48, 0), Scatterv, Iscatterv, source, counts, places, ROOT_TYPE, in, own,
               MPI_INT, ROOT, WORLD);
    COLLECTIVE(44, Reduce, Ireduce, out, target, 11, MPI_INT, MPI_SUM, ROOT, WORLD);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    begin();
    if (strcmp(argv[1], "in_place") == 0)
        in_place();
    else if (strcmp(argv[1], "away_from_root") == 0)
        away_from_root();
    else if (strcmp(argv[1], "huge") == 0)
        huge();
    else
        plain();
    return end();
}
