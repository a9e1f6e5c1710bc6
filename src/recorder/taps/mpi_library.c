#include "mpi_library.h"

#include "machine/clock.h"
#include "machine/launcher.h"
#include "recorder/map.h"
#include "recorder/next.h"

#include <dlfcn.h>

struct mpi_abi mpi_abi;

static bool has_world;
static char version[MPI_VERSION_SIZE];

/* Calls a query, or gives an error if the library lacks it. Spare arguments do no harm. */
typedef int query(word, word, word, word, word);
#define ASK(name, ...) ASK_WITH("PMPI_" #name, __VA_ARGS__, 0, 0, 0, 0, 0)
#define ASK_WITH(name, a, b, c, d, e, ...)                                                         \
    ({                                                                                             \
        static void *cache_;                                                                       \
        ask(&cache_, name, (const word[]){(word)(a), (word)(b), (word)(c), (word)(d), (word)(e)}); \
    })

static bool ask(void **cache, const char *name, const word *arguments)
{
    if (!PEEK(*cache))
        POST(*cache, next_definition(name, NULL));
    query *function = (query *)PEEK(*cache);
    return function &&
           function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]) == 0;
}

/* The executable may hold its own copy of the variable, and then that one is the handle. */
static void *address_of(const char *variable)
{
    void *global = dlsym(RTLD_DEFAULT, variable);
    return global ? global : next_definition(variable, NULL);
}

/* With an unknown library the launcher gives the rank, and a size of 0 marks bytes as unknown. */
static struct rank_row join(void)
{
    if (!mpi_abi.handle_mask)
        mpi_abi = mpi_abi_recognise(address_of, version);
    struct rank_row row = {.ready_ns = clock_now(), .library = version};
    launcher_rank(&row.rank);
    return row;
}

struct rank_row mpi_library_join_world(void)
{
    struct rank_row row = join();
    int rank = 0;
    int size = 0;
    word parent = mpi_abi.null_communicator;
    if (!mpi_abi.handle_mask || !ASK(Comm_rank, mpi_abi.world, &rank) ||
        !ASK(Comm_size, mpi_abi.world, &size))
        return row;
    ASK(Comm_get_parent, &parent);
    has_world = true;
    row.rank = (uint64_t)rank;
    row.size = (uint64_t)size;
    row.spawned = parent != mpi_abi.null_communicator;
    return row;
}

struct rank_row mpi_library_join_session(word session)
{
    struct rank_row row = join();
    int rank = 0;
    int size = 0;
    word group = 0;
    if (!mpi_abi.handle_mask ||
        !ASK(Group_from_session_pset, mpi_handle_at(session, 0), "mpi://WORLD", &group))
        return row;
    ASK(Group_rank, group, &rank);
    ASK(Group_size, group, &size);
    ASK(Group_free, &group);
    row.rank = (uint64_t)rank;
    row.size = (uint64_t)size;
    return row;
}

uint64_t mpi_library_type_size(word type)
{
    int64_t size = 0;
    return ASK(Type_size_x, type, &size) && size > 0 ? (uint64_t)size : 0;
}

uint64_t mpi_library_world_rank(word handle, int peer, bool is_inter)
{
    if (!has_world || peer < 0)
        return 0;
    if (handle == mpi_abi.world)
        return (uint64_t)peer + 1;
    word group = 0;
    word world = 0;
    int translated = -1;
    if (!(is_inter ? ASK(Comm_remote_group, handle, &group) : ASK(Comm_group, handle, &group)))
        return 0;
    if (ASK(Comm_group, mpi_abi.world, &world)) {
        ASK(Group_translate_ranks, group, 1, &peer, world, &translated);
        ASK(Group_free, &world);
    }
    ASK(Group_free, &group);
    return translated < 0 ? 0 : (uint64_t)translated + 1;
}

struct communicator mpi_library_communicator(word handle)
{
    struct communicator known = {.neighbours = -1};
    int is_inter = 0;
    ASK(Comm_rank, handle, &known.rank);
    ASK(Comm_size, handle, &known.size);
    ASK(Comm_test_inter, handle, &is_inter);
    known.is_inter = is_inter;
    known.partners = known.size;
    if (is_inter)
        ASK(Comm_remote_size, handle, &known.partners);

    /* Size and end members tell rows from columns, and need no agreement between the ranks. */
    uint64_t id = map_key((uint64_t)known.size, mpi_library_world_rank(handle, 0, false));
    id = map_key(id, mpi_library_world_rank(handle, known.size - 1, false));
    known.id = (uint32_t)(id % 0xfffff + 1);
    return known;
}

int mpi_library_neighbours(word handle, int rank)
{
    int topology = 0;
    int count = 0;
    int unused = 0;
    ASK(Topo_test, handle, &topology);
    if (topology == mpi_abi.cartesian)
        return ASK(Cartdim_get, handle, &count) ? 2 * count : 0;
    if (topology == mpi_abi.graph)
        ASK(Graph_neighbors_count, handle, rank, &count);
    else
        ASK(Dist_graph_neighbors_count, handle, &unused, &count, &unused);
    return count;
}

bool mpi_library_has_world(void)
{
    return has_world;
}

/* Of some members only, since Open MPI takes as long as the world is large to translate each. */
static uint64_t hash_group(word handle, int size, bool remote)
{
    enum {
        MOST_SAMPLES = 32
    };
    int samples = size < MOST_SAMPLES ? size : MOST_SAMPLES;
    uint64_t key = map_key(0, (uint64_t)size);
    for (int64_t i = 0; i < samples; i++)
        key = map_key(key, mpi_library_world_rank(
                               handle, i ? (int)(i * (size - 1) / (samples - 1)) : 0, remote));
    return key;
}

uint64_t mpi_library_members(word handle, struct communicator facts)
{
    return hash_group(handle, facts.size, false) +
           (facts.is_inter ? hash_group(handle, facts.partners, true) : 0);
}

uint64_t mpi_library_received_bytes(word status)
{
    int count = -1;
    if (ASK(Get_count, status, mpi_abi.byte, &count) && count >= 0)
        return (uint64_t)count;
    int64_t large = 0;
    return ASK(Get_elements_x, status, mpi_abi.byte, &large) && large > 0 ? (uint64_t)large : 0;
}

bool mpi_library_was_cancelled(word status)
{
    int cancelled = 0;
    return ASK(Test_cancelled, status, &cancelled) && cancelled;
}
