#include "mpi_handles.h"

#include "base/hash.h"
#include "recorder/arena.h"

uint32_t mpi_types_freed, mpi_communicators_freed;

void *mpi_item(struct map *map, word handle, size_t size)
{
    uint64_t key = map_key(0, handle);
    void *item = map_get(map, key);
    if (item)
        return item;
    item = arena_take(size);
    return item && map_put(map, key, item) ? item : NULL;
}

void mpi_recall_type(struct mpi_handles *handles, word handle)
{
    uint32_t freed = PEEK(mpi_types_freed) + 1;
    struct known_type *known =
        arena_has_room_for_detail() ? mpi_item(&handles->types, handle, sizeof *known) : NULL;
    if (!known)
        known = &handles->type;
    if (known->handle != handle || known->freed != freed)
        *known = (struct known_type){handle, freed, mpi_library_type_size(handle)};
    handles->type = *known;
}

void mpi_recall_communicator(struct mpi_handles *handles, word handle)
{
    uint32_t freed = PEEK(mpi_communicators_freed) + 1;
    struct known_communicator *known =
        arena_has_room_for_detail() ? mpi_item(&handles->communicators, handle, sizeof *known)
                                    : NULL;
    if (!known)
        known = &handles->communicator;
    if (known->handle != handle || known->freed != freed)
        *known = (struct known_communicator){handle, freed, mpi_library_communicator(handle)};
    handles->communicator = *known;
}

bool mpi_locked;
static struct map requests, files, file_names;

void mpi_remember_request(word handle, struct transfer transfer)
{
    mpi_lock();
    struct transfer *known = mpi_item(&requests, handle, sizeof *known);
    if (known)
        *known = transfer;
    mpi_unlock();
}

struct transfer mpi_request(word handle)
{
    mpi_lock();
    const struct transfer *known = map_get(&requests, map_key(0, handle));
    struct transfer transfer = known ? *known : (struct transfer){0};
    mpi_unlock();
    return transfer;
}

void mpi_remember_file(word handle, const char *name)
{
    uint64_t key = hash_text(name, 0);
    mpi_lock();
    const char *kept = map_get(&file_names, key);
    if (!kept && arena_has_room_for_detail())
        map_put(&file_names, key, (void *)(kept = arena_copy_text(name)));
    map_put(&files, map_key(0, handle), (void *)(kept ? kept : ""));
    mpi_unlock();
}

const char *mpi_file_name(word handle)
{
    mpi_lock();
    const char *name = map_get(&files, map_key(0, handle));
    mpi_unlock();
    return name ? name : "";
}
