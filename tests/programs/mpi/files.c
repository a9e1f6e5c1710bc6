/* Every MPI-IO call, on 2 ranks. */
#include "tally.h"

#define IGNORE MPI_STATUS_IGNORE

static MPI_File file;
static MPI_Request request;

/* Reads and writes have the same forms; `bytes` is what an int adds to a call's bytes. */
#define EACH_ACCESS(verb, data, bytes)                                                             \
    do {                                                                                           \
        const MPI_Offset own = 4096L * (rank + 1);                                                 \
        CALL(0, File_seek, file, own, MPI_SEEK_SET);                                               \
        CALL(0, File_seek_shared, file, 0, MPI_SEEK_SET);                                          \
        SIZED(2 * (bytes), File_##verb, file, data, 2, MPI_INT, IGNORE);                           \
        SIZED(3 * (bytes), File_##verb##_all, file, (data) + 2, 3, MPI_INT, IGNORE);               \
        SIZED(4 * (bytes), File_##verb##_at, file, own + 400, (data) + 5, 2, pair, IGNORE);        \
        SIZED(5 * (bytes), File_##verb##_at_all, file, own + 500, (data) + 11, 5, MPI_INT,         \
              IGNORE);                                                                             \
        SIZED(6 * (bytes), File_##verb##_ordered, file, (data) + 16, 6, MPI_INT, IGNORE);          \
        SIZED(7 * (bytes), File_i##verb, file, (data) + 22, 7, MPI_INT, &request);                 \
        WAIT(&request);                                                                            \
        SIZED(8 * (bytes), File_i##verb##_all, file, (data) + 29, 8, MPI_INT, &request);           \
        WAIT(&request);                                                                            \
        SIZED(9 * (bytes), File_i##verb##_at, file, own + 600, (data) + 37, 9, MPI_INT, &request); \
        WAIT(&request);                                                                            \
        SIZED(10 * (bytes), File_i##verb##_at_all, file, own + 700, (data) + 46, 10, MPI_INT,      \
              &request);                                                                           \
        WAIT(&request);                                                                            \
        SIZED(11 * (bytes), File_##verb##_all_begin, file, (data) + 56, 11, MPI_INT);              \
        CALL(0, File_##verb##_all_end, file, (data) + 56, IGNORE);                                 \
        SIZED(12 * (bytes), File_##verb##_at_all_begin, file, own + 800, (data) + 67, 12,          \
              MPI_INT);                                                                            \
        CALL(0, File_##verb##_at_all_end, file, (data) + 67, IGNORE);                              \
        SIZED(13 * (bytes), File_##verb##_ordered_begin, file, (data) + 79, 13, MPI_INT);          \
        CALL(0, File_##verb##_ordered_end, file, (data) + 79, IGNORE);                             \
        CALL(0, Barrier, WORLD);                                                                   \
        if (rank == 0) { /* alone, so that the order is the same in every run */                   \
            SIZED(14 * (bytes), File_##verb##_shared, file, (data) + 92, 14, MPI_INT, IGNORE);     \
            SIZED(15 * (bytes), File_i##verb##_shared, file, (data) + 106, 15, MPI_INT, &request); \
            WAIT(&request);                                                                        \
        }                                                                                          \
        CALL(0, Barrier, WORLD);                                                                   \
        CALL(0, File_sync, file);                                                                  \
    } while (0)

int main(void)
{
    MPI_Info hints;
    MPI_Offset offset = 0;
    begin();
    MPI_Info_create(&hints);
    CALL(0, File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, hints, &file);
    CALL(0, File_set_info, file, hints);
    CALL(0, File_set_atomicity, file, 0);
    CALL(0, File_preallocate, file, 1024);
    CALL(0, File_set_size, file, 16384);
    CALL(0, File_set_view, file, 0, MPI_BYTE, MPI_BYTE, "native", hints);
    EACH_ACCESS(write, out, 4L);
    for (int i = 0; i < ITEMS; i++)
        in[i] = 0;
    EACH_ACCESS(read, in, 0L);
    RECEIVED();
    CALL(0, File_get_position_shared, file, &offset);
    CALL(0, File_get_size, file, &offset);
    RESULT(offset);
    CALL(0, File_close, &file);
    CALL(0, Barrier, WORLD);
    if (rank == 0)
        CALL(0, File_delete, "data", hints);
    MPI_Info_free(&hints);
    return end();
}
