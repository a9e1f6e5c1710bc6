#include "mpi_request.h"

#include "recorder/arena.h"

/* Requests kept under one handle. No end is seen of those that the program frees. */
enum {
    MOST_SLOTS = 16
};

/* Libraries use handles again, and so the trace does these, each with its number. */
struct slot {
    struct request request;
    uint64_t serial;
    struct slot *next;
};

static struct map slots;
static uint32_t last_number;
static uint64_t last_serial;

uint64_t mpi_requests_begun(void)
{
    return PEEK(last_serial);
}

/* Sends that complete at once may all share a handle, so a thread's next one ends its last. */
static bool is_spare(const struct request *old, const struct request *begun)
{
    return !old->active || (old->owner == begun->owner && old->begins.kind != TRANSFER_POST);
}

static struct slot *slot_for(word handle, const struct request *begun)
{
    struct slot *slot = mpi_item(&slots, handle, sizeof *slot), *oldest = slot;
    for (size_t count = 1; slot && !is_spare(&slot->request, begun); slot = slot->next, count++) {
        oldest = slot->serial < oldest->serial ? slot : oldest;
        if (count == MOST_SLOTS)
            return oldest;
        if (!slot->next)
            slot->next = arena_take(sizeof *slot);
    }
    return slot;
}

bool mpi_request_begin(word handle, struct request *begun, struct request *replaced)
{
    mpi_lock();
    struct slot *slot = slot_for(handle, begun);
    if (slot && !slot->request.begins.request && last_number + 1 < REQUEST_LIMIT)
        slot->request.begins.request = ++last_number;
    bool has_room = slot && slot->request.begins.request;
    if (has_room) {
        *replaced = slot->request;
        begun->begins.request = replaced->begins.request;
        slot->request = *begun;
        slot->serial = last_serial + 1;
        POST(last_serial, slot->serial);
    }
    mpi_unlock();
    return has_room;
}

static struct request *latest(word handle, uint64_t serial)
{
    struct slot *found = NULL;
    for (struct slot *slot = map_get(&slots, map_key(0, handle)); slot; slot = slot->next)
        if (slot->serial <= serial && (!found || slot->serial > found->serial))
            found = slot;
    return found ? &found->request : NULL;
}

struct transfer_row mpi_request_start(word handle)
{
    mpi_lock();
    struct request *request = latest(handle, UINT64_MAX);
    struct transfer_row begins = request ? request->begins : (struct transfer_row){0};
    if (request)
        request->active = begins.kind;
    mpi_unlock();
    return begins;
}

bool mpi_request_end(word handle, uint64_t serial, struct request *ended)
{
    mpi_lock();
    struct request *request = latest(handle, serial);
    if (request) {
        *ended = *request;
        request->active = false;
    }
    mpi_unlock();
    return request;
}
