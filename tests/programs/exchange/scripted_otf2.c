/*
 * Writes trace/traces.otf2 as Score-P would, with the events of its input: a line for each, of
 * location, microseconds, record and up to five numbers.
 *
 * Locations 10 and 20 are ranks 0 and 1, 11 is a second thread of rank 0, and 12 its GPU. Rank 1's
 * clock is 7 s behind, which its own definitions correct. Communicator 0 is the world, 1 the same
 * backwards, and 2 lies between the two ranks.
 */
#include <otf2/otf2.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MPI(name)                                                \
    {                                                            \
        name, name, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI \
    }

static const uint64_t TICKS_A_MICROSECOND = 2500, FIRST_TICK = 1000000000000000;
static const uint64_t BEHIND = 7000000 * TICKS_A_MICROSECOND;
static const OTF2_LocationRef LOCATIONS[] = {10, 11, 12, 20};

static const struct {
    const char *name, *symbol;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    uint32_t line;
} REGIONS[] = {
    {"int main()", "main", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER, 3},
    {"void solve(int)", "_Z5solvei", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER, 20},
    MPI("MPI_Init"),
    MPI("MPI_Send"),
    MPI("mpi_recv_"),
    MPI("MPI_Irecv"),
    MPI("MPI_Wait"),
    MPI("MPI_Ibcast"),
    MPI("MPI_Barrier"),
    MPI("MPI_File_write"),
    {"write", "write", OTF2_REGION_ROLE_FILE_IO, OTF2_PARADIGM_NONE},
    {"!$omp parallel @app.c:30", "", OTF2_REGION_ROLE_PARALLEL, OTF2_PARADIGM_OPENMP, 30},
    {"!$omp implicit barrier @app.c:35", "", OTF2_REGION_ROLE_IMPLICIT_BARRIER,
     OTF2_PARADIGM_OPENMP, 35},
};

static OTF2_GlobalDefWriter *definitions;

static OTF2_StringRef string(const char *text)
{
    static OTF2_StringRef next;
    OTF2_GlobalDefWriter_WriteString(definitions, next, text);
    return next++;
}

static void write_group(OTF2_GroupRef self, OTF2_GroupType type, uint32_t count, uint64_t first,
                        uint64_t second)
{
    OTF2_GlobalDefWriter_WriteGroup(definitions, self, string(""), type, OTF2_PARADIGM_MPI, 0,
                                    count, (uint64_t[]){first, second});
}

static void write_definitions(const uint64_t *counts)
{
    const uint32_t NONE = OTF2_UNDEFINED_UINT32;
    OTF2_GlobalDefWriter_WriteClockProperties(definitions, 1000000 * TICKS_A_MICROSECOND,
                                              FIRST_TICK, 0, 1700000000000000000);
    for (uint32_t rank = 0; rank < 2; rank++) {
        OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions, rank, string(rank ? "../b" : "a"),
                                                 string("node"), NONE);
        OTF2_GlobalDefWriter_WriteLocationGroup(definitions, rank, string("process"),
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, rank, NONE);
    }
    for (size_t i = COUNT(LOCATIONS); i--;)
        OTF2_GlobalDefWriter_WriteLocation(definitions, LOCATIONS[i], string("thread"),
                                           LOCATIONS[i] == 12
                                               ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                               : OTF2_LOCATION_TYPE_CPU_THREAD,
                                           counts[i], LOCATIONS[i] == 20);
    OTF2_StringRef file = string("/src/app.c");
    for (uint32_t i = 0; i < COUNT(REGIONS); i++)
        OTF2_GlobalDefWriter_WriteRegion(definitions, i, string(REGIONS[i].name),
                                         string(REGIONS[i].symbol), NONE, REGIONS[i].role,
                                         REGIONS[i].paradigm, 0, file, REGIONS[i].line, 0);
    write_group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, 2, 10, 20);
    write_group(1, OTF2_GROUP_TYPE_COMM_GROUP, 2, 0, 1);
    write_group(2, OTF2_GROUP_TYPE_COMM_GROUP, 2, 1, 0);
    write_group(3, OTF2_GROUP_TYPE_COMM_GROUP, 1, 0, 0);
    write_group(4, OTF2_GROUP_TYPE_COMM_GROUP, 1, 1, 0);
    OTF2_GlobalDefWriter_WriteComm(definitions, 0, string("MPI_COMM_WORLD"), 1, NONE, 0);
    OTF2_GlobalDefWriter_WriteComm(definitions, 1, string(""), 2, 0, 0);
    OTF2_GlobalDefWriter_WriteInterComm(definitions, 2, string(""), 3, 4, 0, 0);

    /* Calling context 1 is MPI_Send, called from line 25 of solve. */
    OTF2_GlobalDefWriter_WriteSourceCodeLocation(definitions, 0, file, 25);
    OTF2_GlobalDefWriter_WriteCallingContext(definitions, 0, 1, 0, NONE);
    OTF2_GlobalDefWriter_WriteCallingContext(definitions, 1, 3, NONE, 0);
}

static void write_event(OTF2_EvtWriter *to, uint64_t time, const char *record, const uint32_t *n)
{
    if (!strcmp(record, "enter"))
        OTF2_EvtWriter_Enter(to, NULL, time, n[0]);
    else if (!strcmp(record, "leave"))
        OTF2_EvtWriter_Leave(to, NULL, time, n[0]);
    else if (!strcmp(record, "context"))
        OTF2_EvtWriter_CallingContextEnter(to, NULL, time, n[0], 0);
    else if (!strcmp(record, "context_end"))
        OTF2_EvtWriter_CallingContextLeave(to, NULL, time, n[0]);
    else if (!strcmp(record, "send"))
        OTF2_EvtWriter_MpiSend(to, NULL, time, n[0], n[1], n[2], n[3]);
    else if (!strcmp(record, "recv"))
        OTF2_EvtWriter_MpiRecv(to, NULL, time, n[0], n[1], n[2], n[3]);
    else if (!strcmp(record, "post"))
        OTF2_EvtWriter_MpiIrecvRequest(to, NULL, time, n[0]);
    else if (!strcmp(record, "irecv"))
        OTF2_EvtWriter_MpiIrecv(to, NULL, time, n[0], n[1], n[2], n[3], n[4]);
    else if (!strcmp(record, "barrier"))
        OTF2_EvtWriter_MpiCollectiveEnd(to, NULL, time, OTF2_COLLECTIVE_OP_BARRIER, n[0],
                                        OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    else if (!strcmp(record, "begin"))
        OTF2_EvtWriter_NonBlockingCollectiveRequest(to, NULL, time, n[0]);
    else if (!strcmp(record, "ibcast"))
        OTF2_EvtWriter_NonBlockingCollectiveComplete(to, NULL, time, OTF2_COLLECTIVE_OP_BCAST, n[0],
                                                     n[1], n[2], 0, n[3]);
    else if (!strcmp(record, "write"))
        OTF2_EvtWriter_IoOperationBegin(to, NULL, time, 0, OTF2_IO_OPERATION_MODE_WRITE, 0, n[0],
                                        0);
    else
        abort();
}

static OTF2_FlushType flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void *writer, bool is_final)
{
    (void)context, (void)type, (void)location, (void)writer, (void)is_final;
    return OTF2_FLUSH;
}

int main(void)
{
    static const OTF2_FlushCallbacks FLUSHING = {flush};
    OTF2_Archive *archive =
        OTF2_Archive_Open("trace", "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &FLUSHING, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, "Script 1.0");
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (char line[200]; fgets(line, sizeof line, stdin);) {
        char *rest;
        uint64_t location = strtoull(line, &rest, 10);
        uint64_t time = FIRST_TICK + TICKS_A_MICROSECOND * strtoull(rest + 1, &rest, 10);
        const char *record = rest + 1;
        rest += 1 + strcspn(record, " \n");
        *rest++ = '\0';
        uint32_t numbers[5];
        for (size_t i = 0; i < COUNT(numbers); i++)
            numbers[i] = (uint32_t)strtoul(rest, &rest, 10);
        write_event(OTF2_Archive_GetEvtWriter(archive, location),
                    time - (location == 20 ? BEHIND : 0), record, numbers);
    }
    uint64_t counts[COUNT(LOCATIONS)];
    for (size_t i = 0; i < COUNT(LOCATIONS); i++)
        OTF2_EvtWriter_GetNumberOfEvents(OTF2_Archive_GetEvtWriter(archive, LOCATIONS[i]),
                                         &counts[i]);
    OTF2_DefWriter *own = OTF2_Archive_GetDefWriter(archive, 20);
    OTF2_DefWriter_WriteClockOffset(own, FIRST_TICK - BEHIND, (int64_t)BEHIND, 0);
    OTF2_DefWriter_WriteClockOffset(own, FIRST_TICK, (int64_t)BEHIND, 0);
    definitions = OTF2_Archive_GetGlobalDefWriter(archive);
    write_definitions(counts);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
