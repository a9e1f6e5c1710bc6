/*
 * Each core writes one location at a time, through one chunk of memory. A location numbers its
 * communicators by itself, and a table in its own definitions maps them to the global ones.
 */
#include "exchange/otf2_export.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "base/shared.h"
#include "base/text.h"
#include "exchange/nesting.h"
#include "exchange/otf2_attributes.h"
#include "exchange/otf2_glossary.h"
#include "exchange/power.h"

#include <otf2/OTF2_Pthread_Locks.h>
#include <stdlib.h>
#include <string.h>

/* A record must fit in a chunk, and that of a group lists up to all the ranks. */
enum {
    MOST_BYTES_A_RANK = 10
};

/* A nonblocking collective, which OTF2 describes when it completes. */
struct begun {
    struct transfer_row transfer; /* of kind 0 if the request is something else */
    OTF2_CollectiveOp operation;
};

struct membership {
    uint32_t communicator, local; /* the trace's number, and the location's */
    size_t rank;
};

/* A location while it is being written. */
struct location_writer {
    const struct archive *archive;
    size_t rank;
    OTF2_EvtWriter *events;
    OTF2_AttributeList *attributes;
    struct batch batch;
    struct index communicators, membership_keys, requests;
    ARRAY(struct membership) memberships;
    ARRAY(struct begun) begun; /* as `requests` numbers them */
    struct nesting nesting;
    uint64_t end_ns;
    const char *failure;
};

struct thread {
    size_t rank, first_piece, end_piece;
};

struct archive {
    const struct export_order *order;
    OTF2_Archive *otf2;
    struct glossary glossary;
    piece_list pieces;
    uint64_t length_ns;
    struct thread *threads;          /* by track */
    struct location_writer *writers; /* one for each worker */
    struct index rank_keys;          /* numbers ranks as the study does */
    struct error *error;
    bool has_failed;
};

static uint64_t rank_key(uint64_t world, uint64_t number)
{
    return world << 32 | number;
}

/* False for a peer that is in another world, or left no data. */
static bool find_peer(const struct location_writer *writer, const struct transfer_row *transfer,
                      size_t *peer)
{
    uint64_t world = writer->archive->order->study->ranks.items[writer->rank].world;
    return transfer->peer &&
           index_find(&writer->archive->rank_keys, rank_key(world, transfer->peer - 1), peer);
}

static OTF2_CommRef add_member(struct location_writer *writer, uint32_t communicator, size_t rank)
{
    size_t number = index_add(&writer->membership_keys, (uint64_t)communicator << 32 | rank);
    if (number == writer->memberships.count) {
        uint32_t local = (uint32_t)index_add(&writer->communicators, communicator);
        *ARRAY_ADD(&writer->memberships) = (struct membership){communicator, local, rank};
    }
    return writer->memberships.items[number].local;
}

static void write_message(struct location_writer *writer, const struct transfer_row *transfer,
                          uint64_t time)
{
    size_t peer;
    bool is_send = transfer->kind == TRANSFER_SEND;
    if (!find_peer(writer, transfer, &peer))
        return;
    OTF2_CommRef communicator = add_member(writer, transfer->communicator, peer);
    if (transfer->request)
        (is_send ? OTF2_EvtWriter_MpiIsend : OTF2_EvtWriter_MpiIrecv)(
            writer->events, NULL, time, (uint32_t)peer, communicator, transfer->tag,
            transfer->bytes, transfer->request);
    else
        (is_send ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(writer->events, NULL, time,
                                                                    (uint32_t)peer, communicator,
                                                                    transfer->tag, transfer->bytes);
}

/* A trace does not say how much a collective received. */
static void end_collective(struct location_writer *writer, struct begun begun, uint64_t time)
{
    const struct transfer_row *transfer = &begun.transfer;
    size_t peer;
    uint32_t root = OTF2_COLLECTIVE_ROOT_NONE;
    if (transfer->kind == TRANSFER_FROM_ROOT && transfer->bytes) /* also with MPI_ROOT as peer */
        root = (uint32_t)writer->rank;
    else if (find_peer(writer, transfer, &peer))
        add_member(writer, transfer->communicator, root = (uint32_t)peer);
    OTF2_CommRef communicator = add_member(writer, transfer->communicator, writer->rank);
    if (transfer->request)
        OTF2_EvtWriter_NonBlockingCollectiveComplete(writer->events, NULL, time, begun.operation,
                                                     communicator, root, transfer->bytes, 0,
                                                     transfer->request);
    else
        OTF2_EvtWriter_MpiCollectiveEnd(writer->events, NULL, time, begun.operation, communicator,
                                        root, transfer->bytes, 0);
}

static struct begun *begun_for(struct location_writer *writer, uint32_t request)
{
    size_t number = index_add(&writer->requests, request);
    return number < writer->begun.count ? &writer->begun.items[number] : ARRAY_ADD(&writer->begun);
}

static void write_beginning(struct location_writer *writer, struct begun begun, uint64_t time)
{
    const struct transfer_row *transfer = &begun.transfer;
    if (transfer->kind == TRANSFER_SEND) {
        write_message(writer, transfer, time);
        if (transfer->request && writer->begun.count)
            *begun_for(writer, transfer->request) = (struct begun){0};
    } else if (transfer->kind == TRANSFER_POST) {
        OTF2_EvtWriter_MpiIrecvRequest(writer->events, NULL, time, transfer->request);
    } else if (transfer_is_collective(transfer->kind) && transfer->request) {
        OTF2_EvtWriter_NonBlockingCollectiveRequest(writer->events, NULL, time, transfer->request);
        *begun_for(writer, transfer->request) = begun;
    } else if (transfer_is_collective(transfer->kind)) {
        OTF2_EvtWriter_MpiCollectiveBegin(writer->events, NULL, time);
    }
}

/* A request may end in the very call that uses its number again, and must then end first. */
static void write_request_end(struct location_writer *writer, const struct transfer_row *transfer,
                              uint64_t time)
{
    struct begun *begun = writer->begun.count ? begun_for(writer, transfer->request) : NULL;
    if (transfer->kind == TRANSFER_CANCEL)
        OTF2_EvtWriter_MpiRequestCancelled(writer->events, NULL, time, transfer->request);
    else if (begun && begun->transfer.kind)
        end_collective(writer, *begun, time);
    else
        OTF2_EvtWriter_MpiIsendComplete(writer->events, NULL, time, transfer->request);
}

static bool ends_request(const struct transfer_row *transfer)
{
    return transfer->kind == TRANSFER_COMPLETE || transfer->kind == TRANSFER_CANCEL;
}

static void write_enter(struct location_writer *writer, const struct site_references *site,
                        uint64_t time, uint64_t bytes)
{
    if (site->line != OTF2_UNDEFINED_SOURCE_CODE_LOCATION)
        OTF2_AttributeList_AddSourceCodeLocationRef(writer->attributes, ENTER_LINE, site->line);
    if (site->caller != OTF2_UNDEFINED_STRING)
        OTF2_AttributeList_AddStringRef(writer->attributes, ENTER_CALLER, site->caller);
    if (bytes)
        OTF2_AttributeList_AddUint64(writer->attributes, ENTER_BYTES, bytes);
    OTF2_EvtWriter_Enter(writer->events, writer->attributes, time, site->region);
}

static void leave_zone(void *context, struct open_zone zone, uint64_t end_ns)
{
    struct location_writer *writer = context;
    OTF2_EvtWriter_Leave(writer->events, NULL, end_ns,
                         writer->archive->glossary.sites[zone.site].region);
}

/* What a call begins has its start as time, and what it completes has its end. */
static void write_event(struct location_writer *writer, size_t event)
{
    const struct batch *batch = &writer->batch;
    const struct site_references *site = &writer->archive->glossary.sites[batch->site[event]];
    const struct transfer_row *first = batch->transfers + batch->first_transfer[event];
    const struct transfer_row *end = batch->transfers + batch->first_transfer[event + 1];
    uint64_t start_ns = greater(writer->end_ns, (uint64_t)batch->start_ns[event]);
    uint64_t end_ns = writer->end_ns = start_ns + (uint64_t)batch->duration_ns[event];
    enum call_kind kind = writer->archive->order->study->sites.items[batch->site[event]].kind;
    if (call_is_zone(kind)) {
        if (nesting_mark(&writer->nesting, batch->site[event], end_ns))
            write_enter(writer, site, end_ns, 0);
        return;
    }
    write_enter(writer, site, start_ns, first == end ? batch->bytes[event] : 0);
    bool is_start = kind == CALL_START;
    for (const struct transfer_row *transfer = first; transfer < end; transfer++) {
        if (is_start && ends_request(transfer))
            write_request_end(writer, transfer, start_ns);
        write_beginning(writer, (struct begun){*transfer, site->operation}, start_ns);
    }
    for (const struct transfer_row *transfer = first; transfer < end; transfer++)
        if (transfer->kind == TRANSFER_RECEIVE)
            write_message(writer, transfer, end_ns);
        else if (!is_start && ends_request(transfer))
            write_request_end(writer, transfer, end_ns);
        else if (transfer_is_collective(transfer->kind) && !transfer->request)
            end_collective(writer, (struct begun){*transfer, site->operation}, end_ns);
    OTF2_EvtWriter_Leave(writer->events, NULL, end_ns, site->region);
}

static void write_events(struct location_writer *writer, size_t track)
{
    const struct archive *archive = writer->archive;
    const struct thread *thread = &archive->threads[track];
    const struct glossary *glossary = &archive->glossary;
    const struct study *study = archive->order->study;
    bool is_first = study->ranks.items[thread->rank].tracks.items[0] == track;
    if (is_first && glossary->command.count)
        OTF2_EvtWriter_ProgramBegin(writer->events, NULL, 0, glossary->command.items[0],
                                    (uint32_t)glossary->command.count - 1,
                                    glossary->command.items + 1);
    for (size_t i = thread->first_piece; i < thread->end_piece; i++) {
        struct stretch wanted = export_read(archive->order, &archive->pieces.items[i],
                                            BATCH_ALL & ~BATCH_PEER, &writer->batch);
        for (size_t event = wanted.first; event < wanted.end; event++)
            write_event(writer, event);
        if ((writer->failure = otf2_failure_take()) || PEEK(archive->has_failed))
            return;
    }
    nesting_end(&writer->nesting, writer->end_ns);
    if (is_first && glossary->command.count && study->complete)
        OTF2_EvtWriter_ProgramEnd(writer->events, NULL, greater(writer->end_ns, archive->length_ns),
                                  OTF2_UNDEFINED_INT64);
}

static void write_location(void *context, size_t track, size_t worker)
{
    struct archive *archive = context;
    struct location_writer *writer = &archive->writers[worker];
    *writer = (struct location_writer){archive, archive->threads[track].rank};
    if (PEEK(archive->has_failed) ||
        !(writer->events = OTF2_Archive_GetEvtWriter(archive->otf2, track)))
        return;
    if (!(writer->attributes = OTF2_AttributeList_New()))
        memory_exhausted();
    writer->nesting = (struct nesting){archive->order->study, leave_zone, writer};
    write_events(writer, track);
    OTF2_EvtWriter_GetNumberOfEvents(writer->events, &archive->glossary.event_counts[track]);
    if (!writer->failure)
        OTF2_Archive_CloseEvtWriter(archive->otf2, writer->events);
    OTF2_AttributeList_Delete(writer->attributes);
    batch_free(&writer->batch);
}

static bool check(struct archive *archive, const char *failure)
{
    if (failure && !archive->has_failed) {
        error_set(archive->error, "cannot write %s: %s", archive->order->path, failure);
        POST(archive->has_failed, true);
    }
    return !archive->has_failed;
}

static void write_mapping(struct archive *archive, size_t track, const uint32_t *map, size_t count)
{
    OTF2_DefWriter *definitions = OTF2_Archive_GetDefWriter(archive->otf2, track);
    OTF2_IdMap *table = count ? OTF2_IdMap_CreateFromUint32Array(count, map, true) : NULL;
    if (table) /* which it is not if it would change nothing */
        OTF2_DefWriter_WriteMappingTable(definitions, OTF2_MAPPING_COMM, table);
    OTF2_IdMap_Free(table);
    OTF2_Archive_CloseDefWriter(archive->otf2, definitions);
}

static void finish_location(void *context, size_t track, size_t worker)
{
    struct archive *archive = context;
    struct location_writer *writer = &archive->writers[worker];
    uint32_t *map = memory_zeroed(writer->communicators.count, sizeof *map);
    FOR_EACH (membership, &writer->memberships) {
        glossary_add_member(&archive->glossary, membership->communicator, writer->rank);
        map[membership->local] =
            glossary_add_member(&archive->glossary, membership->communicator, membership->rank);
    }
    if (check(archive, writer->failure ? writer->failure : otf2_failure_take()))
        write_mapping(archive, track, map, writer->communicators.count);
    check(archive, otf2_failure_take());
    free(map);
    index_free(&writer->communicators);
    index_free(&writer->membership_keys);
    index_free(&writer->requests);
    free(writer->memberships.items);
    free(writer->begun.items);
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *writer, bool is_final)
{
    (void)context, (void)type, (void)location, (void)writer, (void)is_final;
    return OTF2_FLUSH;
}

/* The library writes its chunks out when it is refused another, or else keeps up to 128 MB. */
static void *lend_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **lent,
                        uint64_t size)
{
    (void)context, (void)type, (void)location;
    return *lent ? NULL : (*lent = memory_resize(NULL, size, 1));
}

static void take_chunk_back(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void **lent, bool is_final)
{
    (void)context, (void)type, (void)location, (void)is_final;
    free(*lent);
    *lent = NULL;
}

static bool open_archive(struct archive *archive)
{
    static const OTF2_FlushCallbacks FLUSHING = {always_flush};
    static const OTF2_MemoryCallbacks LENDING = {lend_chunk, take_chunk_back};
    const char *anchor = archive->order->path, *file = text_basename(anchor);
    char *directory = memory_format("%.*s.", (int)(file - anchor), anchor);
    char *name = memory_format("%.*s", (int)(strrchr(file, '.') - file), file);
    uint64_t definitions_size =
        OTF2_CHUNK_SIZE_MIN *
        (1 + MOST_BYTES_A_RANK * archive->order->study->ranks.count / OTF2_CHUNK_SIZE_MIN);
    otf2_failures_catch();
    archive->otf2 =
        OTF2_Archive_Open(directory, name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                          definitions_size, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    free(directory);
    free(name);
    if (!check(archive, otf2_failure_take()))
        return false;
    OTF2_Archive_SetFlushCallbacks(archive->otf2, &FLUSHING, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive->otf2, &LENDING, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive->otf2);
    OTF2_Pthread_Archive_SetLockingCallbacks(archive->otf2, NULL);
    OTF2_Archive_SetCreator(archive->otf2, "Rubato " RUBATO_VERSION);
    OTF2_Archive_OpenEvtFiles(archive->otf2);
    OTF2_Archive_OpenDefFiles(archive->otf2);
    return check(archive, otf2_failure_take());
}

static void list_threads(struct archive *archive)
{
    const struct study *study = archive->order->study;
    archive->threads = memory_zeroed(study->threads, sizeof *archive->threads);
    FOR_EACH (rank, &study->ranks) {
        size_t number = index_add(&archive->rank_keys, rank_key(rank->world, rank->number));
        FOR_EACH (track, &rank->tracks)
            archive->threads[*track].rank = number;
    }
    for (size_t i = archive->pieces.count; i--;) {
        struct thread *thread = &archive->threads[archive->pieces.items[i].track];
        thread->first_piece = i;
        thread->end_piece = greater(thread->end_piece, i + 1);
    }
}

/* libotf2 3.0 frees a file twice if it is closed after a failed write, so then nothing is. */
static void fill_archive(struct archive *archive)
{
    archive->writers = memory_zeroed(parallel_workers(), sizeof *archive->writers);
    parallel_in_order(archive->order->study->threads, write_location, finish_location, archive);
    free(archive->writers);
    if (archive->has_failed)
        return;
    power_write_events(archive->order, archive->otf2,
                       archive->glossary.event_counts + archive->order->study->threads);
    if (!check(archive, otf2_failure_take()))
        return;
    OTF2_Archive_CloseEvtFiles(archive->otf2);
    OTF2_Archive_CloseDefFiles(archive->otf2);
    glossary_write(&archive->glossary, archive->length_ns,
                   OTF2_Archive_GetGlobalDefWriter(archive->otf2));
    if (check(archive, otf2_failure_take()))
        OTF2_Archive_Close(archive->otf2);
}

bool otf2_export(const struct export_order *order, struct error *error)
{
    struct archive archive = {order, .pieces = export_pieces(order, "Exporting"), .error = error};
    archive.length_ns = export_length_ns(order, &archive.pieces);
    glossary_begin(&archive.glossary, order->study);
    list_threads(&archive);
    if (open_archive(&archive))
        fill_archive(&archive);
    glossary_free(&archive.glossary);
    index_free(&archive.rank_keys);
    free(archive.threads);
    free(archive.pieces.items);
    return check(&archive, otf2_failure_take());
}
