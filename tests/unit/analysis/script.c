#include "script.h"

#include "base/memory.h"
#include "check.h"
#include "format/append.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct site_row SITES[SCRIPTED_SITES] = {
    {1, "MPI_Send", CALL_SEND},        {2, "MPI_Recv", CALL_RECEIVE},
    {3, "MPI_Irecv", CALL_START},      {4, "MPI_Wait", CALL_WAIT},
    {5, "MPI_Test", CALL_POLL},        {6, "MPI_Barrier", CALL_COLLECTIVE},
    {7, "MPI_Bcast", CALL_COLLECTIVE}, {8, "MPI_Probe", CALL_RECEIVE},
};

static const nanoseconds BOOTED = 5000 * SECOND, EPOCH = 1800000000 * SECOND;

struct script script_for(size_t ranks)
{
    return (struct script){ranks, memory_zeroed(ranks, sizeof(struct scripted_rank))};
}

static nanoseconds own_time(const struct scripted_rank *rank, double true_s)
{
    return BOOTED + (nanoseconds)llround(true_s * (1 + rank->drift) * 1e9);
}

void script_call(struct script *script, size_t rank, enum scripted_site site, double start_s,
                 double end_s)
{
    struct scripted_rank *own = &script->of[rank];
    *ARRAY_ADD(&own->events) =
        (struct event_row){own_time(own, start_s), own_time(own, end_s), 0, (uint32_t)site + 1};
}

void script_transfer(struct script *script, size_t rank, struct transfer_row transfer)
{
    struct scripted_rank *own = &script->of[rank];
    transfer.communicator += !transfer.communicator;
    *ARRAY_ADD(&own->transfers) = transfer;
    own->events.items[own->events.count - 1].transfers++;
}

static void write_chunks(const struct script *script, size_t rank, const char *host)
{
    static uint8_t buffer[CHUNK_LIMIT];
    const struct scripted_rank *own = &script->of[rank];
    char path[64];
    host_file_path(".", host, TRACE_SUFFIX, path, sizeof path);
    FILE *file = fopen(path, "w");
    void *workspace = memory_zeroed(chunk_workspace_size(), 1);
    struct chunk chunk = {0, own->events.items, own->transfers.items};
    for (size_t done = 0, sequence = 0; done < own->events.count; done += chunk.event_count) {
        chunk.events += chunk.event_count;
        chunk.transfers += chunk.transfer_count;
        chunk.event_count =
            lesser(script->chunk_events ? script->chunk_events : 100, own->events.count - done);
        chunk.transfer_count = 0;
        for (size_t i = 0; i < chunk.event_count; i++)
            chunk.transfer_count += chunk.events[i].transfers;
        size_t size = chunk_encode(rank, (uint32_t)sequence++, &chunk, workspace, buffer);
        if (sequence != own->lost_chunk)
            fwrite(buffer, 1, size, file);
    }
    fclose(file);
    free(workspace);
}

#define ONE_ROW(row) \
    {                \
        &(row), 1    \
    }

static void write_process(const struct script *script, size_t rank, const char *host)
{
    const struct scripted_rank *own = &script->of[rank];
    struct site_row sites[SCRIPTED_SITES];
    struct fragment_row fragments[SCRIPTED_SITES];
    for (size_t i = 0; i < SCRIPTED_SITES; i++) {
        sites[i] = (struct site_row){i + 1, SITES[i].call, SITES[i].kind, "main", "job.py", i + 1};
        fragments[i] = (struct fragment_row){.id = i + 1, .to = i + 1};
    }
    struct process_row process = {.pid = 100 + rank, .host = host, .start_ns = BOOTED};
    struct rank_row place = {rank, script->ranks, .ready_ns = BOOTED};
    struct clock_row clock = {BOOTED, EPOCH + (nanoseconds)llround(own->ahead_s * 1e9)};
    struct trace_row trace = {rank, own->events.count};
    struct end_row end = {END_EXIT};
    struct tables tables = {.process = ONE_ROW(process),
                            .rank = ONE_ROW(place),
                            .clock = ONE_ROW(clock),
                            .trace = ONE_ROW(trace),
                            .end = ONE_ROW(end),
                            .site = {sites, SCRIPTED_SITES},
                            .fragment = {fragments, SCRIPTED_SITES}};
    struct block block = {.kind = BLOCK_PROCESS,
                          .writer = rank,
                          .start_ns = BOOTED,
                          .end_ns = own->events.items[own->events.count - 1].end};
    assert_true(append_block(".", "all" HOST_SUFFIX, &block, &tables, &(struct error){0}));
}

struct study *script_study(struct script *script)
{
    remove("all" HOST_SUFFIX);
    remove(SYMBOLS_FILE);
    for (size_t rank = 0; rank < script->ranks; rank++) {
        char host[32];
        snprintf(host, sizeof host, "node%zu", rank);
        write_chunks(script, rank, host);
        write_process(script, rank, host);
        free(script->of[rank].events.items);
        free(script->of[rank].transfers.items);
    }
    free(script->of);
    struct study *study = study_open(".", &(struct error){0});
    assert_true(study && study->waits);
    return study;
}
