/*
 * A rank is a process, a call a slice, a wait a slice within it, and a message a flow. Hosts may
 * give two ranks the same process id, so threads are numbered anew, and a process after its first.
 */
#include "exchange/perfetto.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "exchange/nesting.h"
#include "exchange/perfetto_gpu.h"
#include "exchange/power.h"
#include "views/explanation.h"
#include "views/json_values.h"
#include "views/scribe.h"

/* Nearly every receive waits for a moment, and slices for those would double the file. */
static const int64_t SHORTEST_WAIT_NS = 10 * MICROSECOND;

/* Pieces of JSON that are the same for all the events of a site. */
struct site_text {
    char *head;  /* up to the value of `ts` */
    char *place; /* a string */
    size_t head_size, place_size;
};

struct desk {
    struct batch batch;
    struct stretch wanted;
    struct scribe scribe;
};

struct perfetto {
    const struct export_order *order;
    struct words words;
    struct site_text *sites;
    piece_list pieces;
    struct desk *desks; /* one for each worker */
    struct scribe scribe;
    struct nesting nesting;
    const struct piece *nested; /* the latest that it was given, and the end of its last event */
    uint64_t nested_ns;
    bool has_records; /* as it has before the first event, since that has a rank */
    uint64_t flows;
};

static char *dump(json_t *value)
{
    char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (!dumped)
        memory_exhausted();
    json_decref(value);
    return dumped;
}

static void print_record(struct perfetto *perfetto, json_t *record)
{
    char *line = dump(record);
    fprintf(perfetto->scribe.file, "%s\n%s", perfetto->has_records ? "," : "", line);
    perfetto->has_records = true;
    free(line);
}

static const char *category_of(const struct site *site)
{
    if (call_is_zone(site->kind))
        return "zone";
    if (call_is_gpu(site->kind))
        return "cuda";
    return site_is_mpi(site) ? "mpi" : site->kind == CALL_IO ? "io" : "threads";
}

static void describe_sites(struct perfetto *perfetto)
{
    const struct study *study = perfetto->order->study;
    perfetto->sites = memory_zeroed(study->sites.count, sizeof *perfetto->sites);
    for (size_t i = 0; i < study->sites.count; i++) {
        const struct site *site = &study->sites.items[i];
        char *name = dump(text(site->call));
        char *head = memory_format(",\n{\"ph\":\"X\",\"name\":%s,\"cat\":\"%s\",\"ts\":", name,
                                   category_of(site));
        char *place = dump(text(words_full_place(&perfetto->words, site)));
        perfetto->sites[i] = (struct site_text){head, place, strlen(head), strlen(place)};
        free(name);
    }
}

static uint64_t pid_of(const struct study *study, size_t rank)
{
    return study->ranks.items[rank].tracks.items[0] + 1;
}

static void print_label(struct perfetto *perfetto, const char *kind, uint64_t pid, uint64_t tid,
                        json_t *arguments)
{
    print_record(perfetto, OBJECT({"ph", text("M")}, {"name", text(kind)}, {"pid", whole(pid)},
                                  {"tid", whole(tid)}, {"args", arguments}));
}

static void print_process(struct perfetto *perfetto, uint64_t pid, const char *name, size_t place)
{
    print_label(perfetto, "process_name", pid, pid, OBJECT({"name", text(name)}));
    print_label(perfetto, "process_sort_index", pid, pid, OBJECT({"sort_index", whole(place)}));
}

static void print_ranks(struct perfetto *perfetto)
{
    const struct study *study = perfetto->order->study;
    struct words *words = &perfetto->words;
    for (size_t i = 0; i < study->ranks.count; i++) {
        const struct rank *rank = &study->ranks.items[i];
        if (!export_wants_rank(perfetto->order, i))
            continue;
        print_process(perfetto, pid_of(study, i),
                      words_format(words, "rank %s on %s", words_rank(words, i),
                                   study->hosts.items[rank->host]),
                      i + 1);
        for (size_t thread = 0; thread < rank->tracks.count; thread++)
            print_label(perfetto, "thread_name", pid_of(study, i), rank->tracks.items[thread] + 1,
                        OBJECT({"name", text(words_format(words, "thread %zu", thread))}));
    }
}

/* Findings may overlap, so each has a row of its own, in a process above the ranks. */
static void print_findings(struct perfetto *perfetto)
{
    const struct study *study = perfetto->order->study;
    struct words *words = &perfetto->words;
    uint64_t pid = study->threads + 1;
    if (study->findings.count)
        print_process(perfetto, pid, "findings", 0);
    for (size_t i = 0; i < study->findings.count; i++) {
        const struct finding *finding = &study->findings.items[i];
        struct explanation explanation = explain_finding(words, finding);
        const char *ranks = words_ranks(words, &finding->ranks);
        print_label(perfetto, "thread_name", pid, pid + i, OBJECT({"name", text(ranks)}));
        print_record(
            perfetto,
            OBJECT({"ph", text("X")}, {"name", text(cause_name(finding->cause))},
                   {"cat", text("finding")}, {"ts", real(finding->when.start * 1e6)},
                   {"dur", real((finding->when.end - finding->when.start) * 1e6)},
                   {"pid", whole(pid)}, {"tid", whole(pid + i)},
                   {"args",
                    OBJECT({"lost_s", real(finding->lost_s)}, {"where", text(ranks)},
                           {"what", text(explanation.what)}, {"try", text(explanation.advice)})}));
    }
}

/* Counters of the host's first rank. */
static void print_power(struct perfetto *perfetto)
{
    const struct study *study = perfetto->order->study;
    FOR_EACH (meter, &study->energy.meters) {
        const char *name =
            words_format(&perfetto->words, "Power of %s on %s", meter->name, meter->host);
        level_list levels = power_levels(perfetto->order, meter);
        FOR_EACH (level, &levels)
            print_record(perfetto, OBJECT({"ph", text("C")}, {"name", text(name)},
                                          {"ts", real((double)level->time_ns / 1e3)},
                                          {"pid", whole(pid_of(study, meter->rank))},
                                          {"args", OBJECT({"W", real(level->power_w)})}));
        free(levels.items);
    }
}

static void print_for_gpu(void *perfetto, json_t *record)
{
    print_record(perfetto, record);
}

static void print_gpus(struct perfetto *perfetto)
{
    const struct study *study = perfetto->order->study;
    struct perfetto_rows rows = {0, study->threads + 1 + study->findings.count, print_for_gpu,
                                 perfetto};
    FOR_EACH (gpu, &study->gpus.devices) {
        rows.pid = pid_of(study, gpu->rank);
        if (export_wants_rank(perfetto->order, gpu->rank))
            perfetto_gpu_print(perfetto->order, (size_t)(gpu - study->gpus.devices.items), &rows);
    }
}

static char *put_microseconds(char *at, int64_t time_ns)
{
    return put_fixed(at, (uint64_t)time_ns, 3);
}

static char *put_slice(char *at, const struct site_text *site, int64_t start_ns, int64_t length_ns)
{
    at = put_microseconds(mempcpy(at, site->head, site->head_size), start_ns);
    return put_microseconds(PUT(at, ",\"dur\":"), length_ns);
}

static char *put_thread(char *at, const struct study *study, size_t rank, size_t track)
{
    at = put_number(PUT(at, ",\"pid\":"), pid_of(study, rank));
    return put_number(PUT(at, ",\"tid\":"), track + 1);
}

static void write_piece(void *context, size_t item, size_t worker)
{
    struct perfetto *perfetto = context;
    const struct piece *piece = &perfetto->pieces.items[item];
    struct scribe *scribe = &perfetto->desks[worker].scribe;
    struct batch *batch = &perfetto->desks[worker].batch;
    const struct site *sites = perfetto->order->study->sites.items;
    perfetto->desks[worker].wanted = (struct stretch){0};
    if (ferror(scribe->file))
        return;
    struct stretch wanted = perfetto->desks[worker].wanted =
        export_read(perfetto->order, piece, BATCH_ALL & ~BATCH_TRANSFERS, batch);
    char thread[SCRIBE_LINE];
    char *end = put_thread(thread, perfetto->order->study, piece->rank, piece->track);
    size_t thread_size = (size_t)(PUT(end, ",\"args\":{\"site\":") - thread);
    for (size_t i = wanted.first; i < wanted.end; i++) {
        if (call_is_zone(sites[batch->site[i]].kind))
            continue;
        const struct site_text *site = &perfetto->sites[batch->site[i]];
        char *at = scribe_begin(scribe, site->head_size + site->place_size);
        at = put_slice(at, site, batch->start_ns[i], batch->duration_ns[i]);
        at = mempcpy(mempcpy(at, thread, thread_size), site->place, site->place_size);
        if (batch->bytes[i])
            at = put_number(PUT(at, ",\"bytes\":"), batch->bytes[i]);
        if (batch->peer[i] >= 0)
            at = put_signed(PUT(at, ",\"peer\":"), batch->peer[i]);
        scribe_end(scribe, PUT(at, "}}"));
    }
}

static void write_zone(void *context, struct open_zone zone, uint64_t end_ns)
{
    struct perfetto *perfetto = context;
    const struct site_text *site = &perfetto->sites[zone.site];
    char *at = put_slice(scribe_begin(&perfetto->scribe, site->head_size), site,
                         (int64_t)zone.start_ns, (int64_t)(end_ns - zone.start_ns));
    at = put_thread(at, perfetto->order->study, perfetto->nested->rank, perfetto->nested->track);
    scribe_end(&perfetto->scribe, PUT(at, "}"));
}

/* A zone may span pieces, so its marks are paired here, where those come in order. */
static void flush_piece(void *context, size_t item, size_t worker)
{
    struct perfetto *perfetto = context;
    struct desk *desk = &perfetto->desks[worker];
    const struct site *sites = perfetto->order->study->sites.items;
    const struct piece *piece = perfetto->nested = &perfetto->pieces.items[item];
    for (size_t i = desk->wanted.first; i < desk->wanted.end; i++) {
        perfetto->nested_ns = (uint64_t)(desk->batch.start_ns[i] + desk->batch.duration_ns[i]);
        if (call_is_zone(sites[desk->batch.site[i]].kind))
            nesting_mark(&perfetto->nesting, desk->batch.site[i], perfetto->nested_ns);
    }
    if (item + 1 == perfetto->pieces.count || piece[1].track != piece->track)
        nesting_end(&perfetto->nesting, perfetto->nested_ns);
    scribe_flush(&desk->scribe);
    scribe_flush_if_full(&perfetto->scribe);
}

static void write_calls(struct perfetto *perfetto)
{
    perfetto->nesting = (struct nesting){perfetto->order->study, write_zone, perfetto};
    perfetto->pieces = export_pieces(perfetto->order, "Exporting");
    perfetto->desks = memory_zeroed(parallel_workers(), sizeof *perfetto->desks);
    for (size_t i = 0; i < parallel_workers(); i++)
        perfetto->desks[i].scribe.file = perfetto->scribe.file;
    parallel_in_order(perfetto->pieces.count, write_piece, flush_piece, perfetto);
    for (size_t i = 0; i < parallel_workers(); i++) {
        batch_free(&perfetto->desks[i].batch);
        scribe_finish(&perfetto->desks[i].scribe);
    }
    free(perfetto->desks);
    free(perfetto->pieces.items);
}

static char *put_flow(char *at, const struct perfetto *perfetto, const struct party *party,
                      int64_t time_ns)
{
    at = put_number(PUT(at, "\"name\":\"message\",\"cat\":\"mpi\",\"id\":"), perfetto->flows);
    at = put_microseconds(PUT(at, ",\"ts\":"), time_ns);
    return PUT(put_thread(at, perfetto->order->study, party->rank, party->track), "}");
}

/* A flow binds to the slice that is open at its time, which the receive no longer is at its end. */
static void write_message(void *context, const struct message *message)
{
    struct perfetto *perfetto = context;
    const struct party *send = &message->send, *receive = &message->receive;
    int64_t arrival_ns = receive->end_ns - (receive->end_ns > receive->start_ns);
    perfetto->flows++;
    char *at = scribe_begin(&perfetto->scribe, 0);
    at = put_flow(PUT(at, ",\n{\"ph\":\"s\","), perfetto, send, send->start_ns);
    at = put_flow(PUT(at, ",\n{\"ph\":\"f\",\"bp\":\"e\","), perfetto, receive,
                  arrival_ns > send->start_ns ? arrival_ns : send->start_ns);
    scribe_end(&perfetto->scribe, at);
    scribe_flush_if_full(&perfetto->scribe);
}

static void write_wait(void *context, const struct wait *wait)
{
    struct perfetto *perfetto = context;
    const struct study *study = perfetto->order->study;
    const struct site_text *site = &perfetto->sites[wait->culprit.site];
    if (wait_ns(wait) < SHORTEST_WAIT_NS)
        return;
    char *at = scribe_begin(&perfetto->scribe, site->place_size);
    at = stpcpy(PUT(at, ",\n{\"ph\":\"X\",\"name\":\""), wait_kind_name(wait->kind));
    at = put_microseconds(PUT(at, "\",\"cat\":\"wait\",\"ts\":"), wait->waiter.start_ns);
    at = put_microseconds(PUT(at, ",\"dur\":"), wait_ns(wait));
    at = put_thread(at, study, wait->waiter.rank, wait->waiter.track);
    at = put_number(PUT(at, ",\"args\":{\"late_rank\":"),
                    study->ranks.items[wait->culprit.rank].number);
    at = mempcpy(PUT(at, ",\"late_site\":"), site->place, site->place_size);
    scribe_end(&perfetto->scribe, PUT(at, "}}"));
    scribe_flush_if_full(&perfetto->scribe);
}

bool perfetto_export(const struct export_order *order, struct error *error)
{
    FILE *out = export_create(order->path, error);
    if (!out)
        return false;
    struct perfetto perfetto = {order, {order->study}, .scribe = {out}};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
    describe_sites(&perfetto);
    print_ranks(&perfetto);
    print_findings(&perfetto);
    print_power(&perfetto);
    print_gpus(&perfetto);
    write_calls(&perfetto);
    if (!ferror(out))
        export_replay(order, write_message, write_wait, &perfetto);
    scribe_finish(&perfetto.scribe);
    fputs("\n]}\n", out);

    for (size_t i = 0; i < order->study->sites.count; i++) {
        free(perfetto.sites[i].head);
        free(perfetto.sites[i].place);
    }
    free(perfetto.sites);
    words_free(&perfetto.words);
    return export_close(out, order->path, error);
}
