#include "mpi_context.h"

static struct context world;
static struct map contexts, births;

static void describe(struct context *context, word handle, word like, bool is_new, uint32_t parent)
{
    struct communicator facts = mpi_library_communicator(like);
    uint64_t key = map_key(mpi_library_members(like, facts), parent);
    mpi_lock();
    uint64_t *born = is_new ? mpi_item(&births, key, sizeof *born) : NULL;
    key = map_key(key, born ? ++*born : 0);
    mpi_unlock();
    context->handle = handle;
    context->members = (uint32_t)(facts.size + (facts.is_inter ? facts.partners : 0));
    context->partners = facts.partners;
    context->is_inter = facts.is_inter;
    for (size_t i = 0; i < COUNT_OF(context->peers); i++)
        POST(context->peers[i], 0);
    PUBLISH(context->id, handle == mpi_abi.world
                             ? WORLD_COMMUNICATOR
                             : (uint32_t)(key % (INT32_MAX - 1)) + WORLD_COMMUNICATOR + 1);
}

static struct context *place_of(word handle)
{
    if (handle == mpi_abi.world)
        return &world;
    mpi_lock();
    struct context *context = mpi_item(&contexts, handle, sizeof *context);
    mpi_unlock();
    return context;
}

struct context *mpi_context(word argument)
{
    word handle = argument & mpi_abi.handle_mask;
    struct context *context = place_of(handle);
    if (context && !OBSERVE(context->id))
        describe(context, handle, handle, false, 0);
    return context;
}

void mpi_context_made(word handle, word like, const struct context *parent)
{
    struct context *context = handle != mpi_abi.null_communicator ? place_of(handle) : NULL;
    if (context)
        describe(context, handle, like & mpi_abi.handle_mask, true,
                 parent ? OBSERVE(parent->id) : 0);
}

void mpi_context_freed(word handle)
{
    struct context *context = handle != mpi_abi.world ? place_of(handle) : NULL;
    if (context)
        PUBLISH(context->id, 0);
}

uint32_t mpi_context_translate(struct context *context, int peer)
{
    uint64_t *slot = &context->peers[(size_t)peer % COUNT_OF(context->peers)];
    uint64_t known = PEEK(*slot);
    if (known >> 32 != (uint64_t)peer + 1) {
        known = ((uint64_t)peer + 1) << 32 |
                mpi_library_world_rank(context->handle, peer, context->is_inter);
        POST(*slot, known);
    }
    return (uint32_t)known;
}
