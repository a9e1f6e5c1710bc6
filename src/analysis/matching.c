#include "analysis/matching.h"

#include "analysis/trace_workings.h"
#include "base/lookup.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    /*
     * Receives are matched in the order in which they were posted, so completed ones are held up by
     * an open one. One that so many have overtaken is listening for something else.
     */
    OVERTAKERS = 256,
    /* Members that may wait for the rest of their collectives, which may not be traced. */
    MOST_GATHERED = 1 << 18,
    /* A message up to this size arrives at once if its receiver is waiting. */
    PROMPT_BYTES = 65536,
    /* A call this much longer than it need be was waiting. */
    BLOCKED_NS = 100000,
};

/* An event, for as long as it may yet turn out to have waited. */
struct call {
    struct wait wait; /* its culprit starts with the waiter until one is found */
    size_t references, transfers;
    bool blocks;
};

/* A send, receive or probe, or one member's part in a collective. */
struct operation {
    struct operation *next;
    struct transfer_row row;
    struct party begin;
    struct party cause; /* what it could not end without, if `has_cause` */
    struct call *end;
    bool is_ended, is_resolved, has_cause, is_queued;
};

/* By its last, whose `next` is its first; null if it is empty. */
typedef struct operation *queue;

struct process {
    bool is_live; /* more of its events may come */
    bool is_traced;
    queue posted;
    size_t open, held;
    ARRAY(struct operation *) requests;
};

struct gathering {
    uint64_t key;
    queue members;
    size_t count;
    struct gathering *older, *newer;
};

struct matching {
    struct trace *trace;
    bool orders;
    struct replayed *found;
    struct process *processes; /* by rank: one that has MPI is one member of the study */
    struct index seats, counters;
    ARRAY(int64_t) counts;
    struct lookup channels, gatherings;
    struct gathering ring; /* links them by age */
    size_t gathered;
    uint64_t unmatched;
    bool has_earlier;
};

static uint64_t mix(uint64_t key, uint64_t more)
{
    key = (key ^ more) * 0xff51afd7ed558ccdU;
    return key ^ key >> 29;
}

static void push(queue *last, struct operation *operation)
{
    operation->next = *last ? (*last)->next : operation;
    if (*last)
        (*last)->next = operation;
    *last = operation;
}

static struct operation *pop(queue *last)
{
    struct operation *first = (*last)->next;
    if (first == *last)
        *last = NULL;
    else
        (*last)->next = first->next;
    return first;
}

static int64_t *counter(struct matching *matching, uint64_t key)
{
    size_t number = index_add(&matching->counters, key);
    return number < matching->counts.count ? &matching->counts.items[number]
                                           : ARRAY_ADD(&matching->counts);
}

/* The study's rank for a peer of `rank`, or SIZE_MAX. Most studies have all ranks of one world. */
static size_t rank_of_peer(const struct matching *matching, size_t rank, uint64_t peer)
{
    const struct study *study = matching->trace->study;
    uint64_t world = study->ranks.items[rank].world;
    size_t found = (size_t)peer - 1;
    if (found < study->ranks.count && study->ranks.items[found].world == world &&
        study->ranks.items[found].number == found)
        return found;
    return peer && index_find(&matching->seats, world << 32 | (peer - 1), &found) ? found
                                                                                  : SIZE_MAX;
}

static uint64_t channel_key(size_t sender, size_t receiver, uint64_t communicator, uint64_t tag)
{
    return mix(mix(1, sender << 32 | receiver), communicator << 32 | tag);
}

static uint64_t turn_key(size_t rank, uint64_t communicator)
{
    return mix(mix(2, rank), communicator);
}

static void release(struct matching *matching, struct call *call)
{
    if (--call->references)
        return;
    if (call->blocks && wait_ns(&call->wait) > 0)
        *ARRAY_ADD(&matching->found->waits) = call->wait;
    free(call);
}

/* A send that was over before its receive was posted did not need it; a receive always does. */
static void depend(struct call *call, enum wait_kind kind, const struct party *cause)
{
    struct wait *wait = &call->wait;
    if (kind == LATE_SENDER
            ? cause->start_ns >= wait->culprit.start_ns
            : cause->start_ns > wait->culprit.start_ns && cause->start_ns <= wait->waiter.end_ns) {
        wait->kind = kind;
        wait->culprit = *cause;
    }
}

static void settle(struct matching *matching, struct operation *operation)
{
    if (!operation->is_ended || !operation->is_resolved)
        return;
    uint32_t kind = operation->row.kind;
    if (operation->end && operation->has_cause)
        depend(operation->end,
               kind == TRANSFER_SEND          ? LATE_RECEIVER
               : transfer_is_collective(kind) ? LATE_TO_COLLECTIVE
                                              : LATE_SENDER,
               &operation->cause);
    if (operation->end)
        release(matching, operation->end);
    free(operation);
}

static void resolve(struct matching *matching, struct operation *operation,
                    const struct party *cause)
{
    if ((operation->has_cause = cause))
        operation->cause = *cause;
    operation->is_resolved = true;
    settle(matching, operation);
}

static void give_up(struct matching *matching, struct operation *operation, bool counts)
{
    uint32_t kind = operation->row.kind;
    matching->unmatched += counts && (kind == TRANSFER_SEND || kind == TRANSFER_RECEIVE);
    resolve(matching, operation, NULL);
}

static void add_order(struct matching *matching, const struct party *before,
                      const struct party *after, bool is_prompt)
{
    *ARRAY_ADD(&matching->found->orders) =
        (struct order){before->rank, after->rank, before->start_ns, after->end_ns, is_prompt};
}

static void deliver(struct matching *matching, struct operation *send, struct operation *receive)
{
    const struct party *end = &receive->end->wait.waiter;
    if (matching->orders)
        add_order(matching, &send->begin, end,
                  receive->end->transfers == 1 && send->row.bytes <= PROMPT_BYTES &&
                      end->end_ns - end->start_ns > BLOCKED_NS);
    struct message *message = ARRAY_ADD(&matching->found->messages);
    *message =
        (struct message){send->begin, *end, send->row.bytes, send->row.tag, send->row.communicator};
    if ((message->seems_early = end->end_ns < send->begin.start_ns))
        message->receive.end_ns = send->begin.start_ns;
    struct party posted = receive->begin;
    resolve(matching, receive, &send->begin);
    resolve(matching, send, &posted);
}

/* Whether its partner came before the traced time. */
static bool is_orphan(struct matching *matching, uint64_t key, uint32_t kind)
{
    size_t number;
    if (!matching->has_earlier || !index_find(&matching->counters, key, &number))
        return false;
    int64_t *in_flight = &matching->counts.items[number];
    bool orphan = kind == TRANSFER_SEND ? *in_flight < 0 : *in_flight > 0;
    *in_flight += !orphan ? 0 : kind == TRANSFER_SEND ? 1 : kind == TRANSFER_RECEIVE ? -1 : 0;
    return orphan;
}

/* A channel holds sends, or else receives and probes. Returns whether the operation was used up. */
static bool meet(struct matching *matching, queue *channel, struct operation *operation)
{
    bool is_send = operation->row.kind == TRANSFER_SEND;
    while (*channel && is_send && (*channel)->next->row.kind == TRANSFER_PROBE)
        resolve(matching, pop(channel), &operation->begin);
    if (!*channel || is_send == ((*channel)->row.kind == TRANSFER_SEND))
        return false;
    if (is_send)
        deliver(matching, operation, pop(channel));
    else if (operation->row.kind == TRANSFER_PROBE)
        resolve(matching, operation, &(*channel)->next->begin);
    else
        deliver(matching, pop(channel), operation);
    return true;
}

static void match(struct matching *matching, struct operation *operation)
{
    const struct transfer_row *row = &operation->row;
    size_t own = operation->begin.rank, peer = rank_of_peer(matching, own, row->peer);
    uint64_t key = row->kind == TRANSFER_SEND ? channel_key(own, peer, row->communicator, row->tag)
                                              : channel_key(peer, own, row->communicator, row->tag);
    if (peer == SIZE_MAX || !matching->processes[peer].is_traced ||
        is_orphan(matching, key, row->kind)) {
        give_up(matching, operation, false);
        return;
    }
    queue channel = lookup_get(&matching->channels, key);
    if (!meet(matching, &channel, operation)) {
        if (matching->processes[peer].is_live)
            push(&channel, operation);
        else
            give_up(matching, operation, true);
    }
    lookup_set(&matching->channels, key, channel);
}

static void match_posted(struct matching *matching, struct process *process, bool all)
{
    while (process->posted && (process->posted->next->is_ended || all ||
                               process->held > OVERTAKERS + 2 * process->open)) {
        struct operation *receive = pop(&process->posted);
        receive->is_queued = false;
        process->held -= receive->is_ended;
        process->open -= !receive->is_ended;
        if (receive->is_ended && receive->end)
            match(matching, receive);
        else if (receive->is_ended)
            free(receive);
    }
}

static void post(struct process *process, struct operation *receive)
{
    push(&process->posted, receive);
    receive->is_queued = true;
    process->open++;
}

/* `call` is null if nobody waited for its end, or a receive got no message. */
static void end_operation(struct matching *matching, struct process *process,
                          struct operation *operation, struct call *call)
{
    uint32_t kind = operation->row.kind;
    bool is_receive = kind != TRANSFER_SEND && !transfer_is_collective(kind);
    if (is_receive && !operation->is_queued)
        post(process, operation);
    process->open -= is_receive;
    process->held += is_receive;
    operation->is_ended = true;
    if ((operation->end = call))
        call->references++;
    settle(matching, operation);
}

/* Whether no member can leave before all have come. Without data, a library may skip the rest. */
static bool call_holds_all(const char *call, uint64_t bytes)
{
    return !strcmp(call, "MPI_Barrier") ||
           (bytes && (!strcmp(call, "MPI_Allreduce") || !strcmp(call, "MPI_Allgather") ||
                      !strcmp(call, "MPI_Alltoall")));
}

/* The member that took least time came last, by whatever clock, and let the others go. */
static void order_members(struct matching *matching, const struct gathering *gathering)
{
    const struct party *last = NULL;
    const struct operation *member = gathering->members;
    for (size_t i = 0; i < gathering->count; i++, member = member->next) {
        const struct party *party = &member->begin;
        if (member->row.request ||
            !call_holds_all(matching->trace->study->sites.items[party->site].call,
                            member->row.bytes))
            return;
        if (!last || party->end_ns - party->start_ns < last->end_ns - last->start_ns)
            last = party;
    }
    for (size_t i = 0; i < gathering->count; i++, member = member->next) {
        add_order(matching, last, &member->begin, member->row.bytes <= PROMPT_BYTES);
        add_order(matching, &member->begin, last, false);
    }
}

static void disband(struct matching *matching, struct gathering *gathering, bool is_whole)
{
    struct party last = gathering->members->begin, root = last;
    size_t root_rank = SIZE_MAX;
    const struct operation *member = gathering->members;
    for (size_t i = 0; i < gathering->count; i++, member = member->next) {
        if (member->begin.start_ns > last.start_ns)
            last = member->begin;
        if (root_rank == SIZE_MAX)
            root_rank = rank_of_peer(matching, member->begin.rank, member->row.peer);
    }
    bool has_root = false;
    for (size_t i = 0; i < gathering->count && !has_root; i++, member = member->next)
        has_root = (root = member->begin).rank == root_rank;
    if (is_whole && matching->orders)
        order_members(matching, gathering);

    while (gathering->members) {
        struct operation *one = pop(&gathering->members);
        const struct party *cause = is_whole ? &last : NULL;
        if (one->row.kind == TRANSFER_FROM_ROOT)
            cause = has_root ? &root : NULL;
        else if (one->row.kind == TRANSFER_TO_ROOT && one->begin.rank != root_rank)
            cause = NULL;
        resolve(matching, one, cause);
    }
    lookup_set(&matching->gatherings, gathering->key, NULL);
    gathering->older->newer = gathering->newer;
    gathering->newer->older = gathering->older;
    matching->gathered -= gathering->count;
    free(gathering);
}

static void gather(struct matching *matching, struct operation *member)
{
    size_t rank = member->begin.rank;
    uint64_t turn = (uint64_t)(*counter(matching, turn_key(rank, member->row.communicator)))++;
    uint64_t world = matching->trace->study->ranks.items[rank].world;
    uint64_t key = mix(mix(3, world << 32 | member->row.communicator), turn);
    struct gathering *gathering = lookup_get(&matching->gatherings, key);
    if (!gathering) {
        gathering = memory_zeroed(1, sizeof *gathering);
        *gathering =
            (struct gathering){key, .older = matching->ring.older, .newer = &matching->ring};
        gathering->older->newer = matching->ring.older = gathering;
        lookup_set(&matching->gatherings, key, gathering);
    }
    push(&gathering->members, member);
    matching->gathered++;
    if (++gathering->count >= member->row.tag)
        disband(matching, gathering, true);
    else if (matching->gathered > MOST_GATHERED + matching->trace->study->ranks.count)
        disband(matching, matching->ring.newer, false);
}

static struct operation *new_operation(const struct call *call, const struct transfer_row *row)
{
    struct operation *operation = memory_resize(NULL, 1, sizeof *operation);
    *operation = (struct operation){.row = *row, .begin = call->wait.waiter};
    return operation;
}

/* Takes the open operation of a request out of its place, and puts `next` there. */
static struct operation *swap_request(struct process *process, uint32_t request,
                                      struct operation *next)
{
    while (process->requests.count <= request)
        *ARRAY_ADD(&process->requests) = NULL;
    struct operation *open = process->requests.items[request];
    process->requests.items[request] = next;
    return open;
}

static void add_beginning(struct matching *matching, struct process *process, struct call *call,
                          const struct transfer_row *row)
{
    struct operation *operation = new_operation(call, row);
    struct operation *stale = row->request ? swap_request(process, row->request, operation) : NULL;
    if (stale)
        end_operation(matching, process, stale, NULL);
    if (row->kind == TRANSFER_POST) {
        post(process, operation);
        return;
    }
    if (!row->request) {
        operation->is_ended = true;
        (operation->end = call)->references++;
    }
    if (row->kind == TRANSFER_SEND)
        match(matching, operation);
    else
        gather(matching, operation);
}

static void add_ending(struct matching *matching, struct process *process, struct call *call,
                       const struct transfer_row *row)
{
    struct operation *open = row->request ? swap_request(process, row->request, NULL) : NULL;
    bool was_posted = open && open->row.kind == TRANSFER_POST;
    bool arrives = row->kind == TRANSFER_RECEIVE || row->kind == TRANSFER_PROBE;
    if (open && !(arrives && was_posted))
        end_operation(matching, process, open,
                      row->kind == TRANSFER_COMPLETE && !was_posted ? call : NULL);
    if (!arrives)
        return;
    struct operation *receive = was_posted ? open : new_operation(call, row);
    receive->row = *row;
    end_operation(matching, process, receive, call);
}

void matching_add(struct matching *matching, const struct party *party, bool blocks,
                  const struct transfer_row *transfers, size_t count)
{
    struct process *process = &matching->processes[party->rank];
    struct call *call = memory_resize(NULL, 1, sizeof *call);
    *call = (struct call){{.waiter = *party, .culprit = *party}, 1, count, blocks};
    for (const struct transfer_row *row = transfers; row < transfers + count; row++) {
        if (row->request >= REQUEST_LIMIT || (row->kind == TRANSFER_POST && !row->request))
            continue;
        if (row->kind == TRANSFER_SEND || row->kind == TRANSFER_POST ||
            transfer_is_collective(row->kind))
            add_beginning(matching, process, call, row);
        else
            add_ending(matching, process, call, row);
    }
    match_posted(matching, process, false);
    release(matching, call);
}

static void add_earlier(struct matching *matching, size_t rank, const struct earlier_row *row)
{
    size_t peer = rank_of_peer(matching, rank, row->peer);
    uint64_t key = row->kind == TRANSFER_SEND ? channel_key(rank, peer, row->communicator, row->tag)
                   : row->kind == TRANSFER_RECEIVE
                       ? channel_key(peer, rank, row->communicator, row->tag)
                       : turn_key(rank, row->communicator);
    int64_t *count = counter(matching, key);
    *count =
        (int64_t)((uint64_t)*count + (row->kind == TRANSFER_RECEIVE ? -row->count : row->count)) %
        (INT64_C(1) << 60);
    matching->has_earlier = true;
}

struct matching *matching_start(struct trace *trace, bool orders, struct replayed *found)
{
    const struct study *study = trace->study;
    struct matching *matching = memory_zeroed(1, sizeof *matching);
    *matching = (struct matching){trace, orders, found,
                                  memory_zeroed(study->ranks.count, sizeof *matching->processes)};
    matching->ring.older = matching->ring.newer = &matching->ring;
    FOR_EACH (rank, &study->ranks)
        index_add(&matching->seats, rank->world << 32 | rank->number);
    for (size_t i = 0; i < study->workings->members.count; i++) {
        size_t rank = study->workings->members.items[i].rank;
        matching->processes[rank].is_traced |= trace->sources[i].is_traced;
        matching->processes[rank].is_live |= trace->sources[i].chunk_count > 0;
        FOR_EACH (row, &trace->sources[i].earlier)
            add_earlier(matching, rank, row);
    }
    return matching;
}

void matching_retire(struct matching *matching, size_t rank)
{
    struct process *process = &matching->processes[rank];
    FOR_EACH (request, &process->requests)
        if (*request)
            end_operation(matching, process, *request, NULL);
    process->requests.count = 0;
    match_posted(matching, process, true);
    process->is_live = false;
}

uint64_t matching_end(struct matching *matching)
{
    for (size_t rank = 0; rank < matching->trace->study->ranks.count; rank++) {
        matching_retire(matching, rank);
        free(matching->processes[rank].requests.items);
    }
    while (matching->gathered)
        disband(matching, matching->ring.newer, false);
    for (size_t at = 0; at < matching->channels.capacity; at++)
        for (queue channel = matching->channels.entries[at].value; channel;)
            give_up(matching, pop(&channel), true);
    uint64_t unmatched = matching->unmatched;
    index_free(&matching->seats);
    index_free(&matching->counters);
    void *owned[] = {matching->processes, matching->counts.items, matching->channels.entries,
                     matching->gatherings.entries, matching};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    return unmatched;
}
