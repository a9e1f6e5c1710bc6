/* Turns hwloc's tree into a `struct topology`. */
#include "topology/discovery.h"

#include "base/cpu_list.h"
#include "base/memory.h"
#include "topology/gpu_search.h"

#include <stdio.h>

static const hwloc_obj_type_t CACHE_TYPES[] = {
    HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE, HWLOC_OBJ_L5CACHE};

static hwloc_obj_t first(hwloc_topology_t hwloc, hwloc_obj_type_t type)
{
    return hwloc_get_obj_by_type(hwloc, type, 0);
}

static cpu_order cpus_within(hwloc_topology_t hwloc, hwloc_const_cpuset_t set)
{
    cpu_order order = {0};
    for (hwloc_obj_t unit = first(hwloc, HWLOC_OBJ_PU); unit; unit = unit->next_cousin)
        if (hwloc_bitmap_isset(set, unit->os_index))
            *ARRAY_ADD(&order) = unit->os_index;
    return order;
}

static int by_number(const void *a, const void *b)
{
    return ORDER(((const struct cpu *)a)->number, ((const struct cpu *)b)->number);
}

static void add_cpus(struct topology *topology, hwloc_topology_t hwloc,
                     hwloc_const_cpuset_t allowed)
{
    hwloc_obj_t last_core = NULL;
    unsigned thread = 0;
    for (hwloc_obj_t unit = first(hwloc, HWLOC_OBJ_PU); unit; unit = unit->next_cousin) {
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_CORE, unit);
        thread = core && core == last_core ? thread + 1 : 0;
        topology->cores += thread == 0;
        last_core = core;
        int kind = hwloc_cpukinds_get_by_cpuset(hwloc, unit->cpuset, 0);
        *ARRAY_ADD(&topology->cpus) = (struct cpu){unit->os_index, (unsigned)topology->cores - 1,
                                                   thread, kind > 0 ? (unsigned)kind : 0,
                                                   hwloc_bitmap_isset(allowed, unit->os_index)};
    }
    ARRAY_SORT(&topology->cpus, by_number);
}

/* Takes over `all`. */
static void add_domain(struct topology *topology, enum domain_kind kind, cpu_order all)
{
    struct domain domain = {.kind = kind, .all = all};
    size_t count = topology->domains.count;
    if (count && topology->domains.items[count - 1].kind == kind)
        domain.index = topology->domains.items[count - 1].index + 1;
    if (kind == DOMAIN_NODE)
        domain.name[0] = DOMAIN_NODE;
    else
        snprintf(domain.name, sizeof domain.name, "%c%u", kind, domain.index);
    const struct cpu *last = NULL;
    FOR_EACH (number, &all) {
        const struct cpu *cpu = topology_cpu(topology, *number);
        if (!cpu->allowed)
            continue;
        *ARRAY_ADD(&domain.cpus) = *number;
        domain.cores += !last || last->core != cpu->core;
        last = cpu;
    }
    *ARRAY_ADD(&topology->domains) = domain;
}

/* A machine that has no `type` has one for each socket, and one without sockets is a socket. */
static void add_domains(struct topology *topology, hwloc_topology_t hwloc, enum domain_kind kind,
                        hwloc_obj_type_t type)
{
    if (!first(hwloc, type))
        type = HWLOC_OBJ_PACKAGE;
    if (!first(hwloc, type))
        type = HWLOC_OBJ_MACHINE;
    for (hwloc_obj_t object = first(hwloc, type); object; object = object->next_cousin)
        add_domain(topology, kind, cpus_within(hwloc, object->cpuset));
}

/* Returns the type of the last level. */
static hwloc_obj_type_t add_caches(struct topology *topology, hwloc_topology_t hwloc)
{
    hwloc_obj_type_t last = HWLOC_OBJ_PACKAGE;
    for (size_t i = 0; i < COUNT_OF(CACHE_TYPES); i++) {
        for (hwloc_obj_t object = first(hwloc, CACHE_TYPES[i]); object;
             object = object->next_cousin) {
            const struct hwloc_cache_attr_s *cache = &object->attr->cache;
            *ARRAY_ADD(&topology->caches) =
                (struct cache){cache->depth, cache->size, cache->linesize,
                               cache->associativity > 0 ? (unsigned)cache->associativity : 0,
                               cpus_within(hwloc, object->cpuset)};
            last = CACHE_TYPES[i];
        }
    }
    return last;
}

/* hwloc gives memory without CPUs (HBM, CXL) those near it, which belong to an earlier node. */
static bool has_cpus(hwloc_topology_t hwloc, hwloc_obj_t node)
{
    for (hwloc_obj_t other = first(hwloc, HWLOC_OBJ_NUMANODE); other; other = other->next_cousin)
        if (other->os_index < node->os_index &&
            hwloc_bitmap_intersects(other->cpuset, node->cpuset))
            return false;
    return !hwloc_bitmap_iszero(node->cpuset);
}

static void add_memories(struct topology *topology, hwloc_topology_t hwloc, bool with_cpus)
{
    for (hwloc_obj_t node = first(hwloc, HWLOC_OBJ_NUMANODE); node; node = node->next_cousin) {
        if (has_cpus(hwloc, node) != with_cpus)
            continue;
        *ARRAY_ADD(&topology->memories) = (struct memory){
            node->os_index, node->attr->numanode.local_memory,
            hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(hwloc), node->os_index)};
        add_domain(topology, DOMAIN_MEMORY,
                   with_cpus ? cpus_within(hwloc, node->cpuset) : (cpu_order){0});
    }
}

static void add_distances(struct topology *topology, hwloc_topology_t hwloc)
{
    struct hwloc_distances_s *matrix;
    unsigned found = 1;
    if (hwloc_distances_get_by_type(hwloc, HWLOC_OBJ_NUMANODE, &found, &matrix,
                                    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) != 0 ||
        !found)
        return;
    size_t count = topology->memories.count;
    if (matrix->nbobjs == count) {
        topology->distances = memory_zeroed(count * count, sizeof *topology->distances);
        size_t *places = memory_zeroed(count, sizeof *places);
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < count; j++)
                if (matrix->objs[i]->os_index == topology->memories.items[j].number)
                    places[i] = j;
        for (size_t i = 0; i < count * count; i++)
            topology->distances[places[i / count] * count + places[i % count]] = matrix->values[i];
        free(places);
    }
    hwloc_distances_release(hwloc, matrix);
}

static void add_kinds(struct topology *topology, hwloc_topology_t hwloc)
{
    int kinds = hwloc_cpukinds_get_nr(hwloc, 0);
    for (int i = 0; kinds > 1 && i < kinds; i++) {
        struct core_kind *kind = ARRAY_ADD(&topology->kinds);
        unsigned count = 0;
        struct hwloc_info_s *facts;
        hwloc_cpukinds_get_info(hwloc, (unsigned)i, NULL, NULL, &count, &facts, 0);
        for (unsigned j = 0; j < count; j++) {
            if (strcmp(facts[j].name, "CoreType") == 0)
                snprintf(kind->name, sizeof kind->name, "%s", facts[j].value);
            if (strcmp(facts[j].name, "FrequencyMaxMHz") == 0)
                kind->greatest_hz = strtoull(facts[j].value, NULL, 10) * 1000000;
        }
    }
}

static void add_gpus(struct topology *topology, hwloc_topology_t hwloc, const char *root)
{
    found_gpus gpus = gpu_search(hwloc, root);
    FOR_EACH (found, &gpus) {
        *ARRAY_ADD(&topology->gpus) = found->gpu;
        add_domain(topology, DOMAIN_GPU, cpus_within(hwloc, found->near));
        hwloc_bitmap_free(found->near);
    }
    free(gpus.items);
}

static void name_model(struct topology *topology, hwloc_topology_t hwloc)
{
    hwloc_obj_t socket = first(hwloc, HWLOC_OBJ_PACKAGE);
    const char *model =
        hwloc_obj_get_info_by_name(socket ? socket : hwloc_get_root_obj(hwloc), "CPUModel");
    snprintf(topology->model, sizeof topology->model, "%s", model ? model : "");
}

static bool find_allowed(hwloc_topology_t hwloc, const struct topology_request *request,
                         hwloc_bitmap_t allowed, struct error *error)
{
    int last = hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(hwloc));
    if (last < 0 || last >= MOST_CPUS)
        return error_set(error, "the machine's CPUs must be numbered below %d", MOST_CPUS);
    hwloc_bitmap_t limit = hwloc_bitmap_alloc();
    hwloc_bitmap_copy(allowed, hwloc_topology_get_allowed_cpuset(hwloc));
    if (hwloc_topology_is_thissystem(hwloc) && !request->any_affinity &&
        hwloc_get_cpubind(hwloc, limit, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_bitmap_and(allowed, allowed, limit);
    hwloc_bitmap_free(limit);
    cpu_set_t listed[MOST_CPUS / CPU_SETSIZE];
    if (request->cpuset && !cpu_list_parse_sized(request->cpuset, sizeof listed, listed))
        return error_set(error, "`%.200s` is no list of CPUs, such as 0-3,8", request->cpuset);
    for (unsigned cpu = 0; request->cpuset && cpu <= (unsigned)last; cpu++)
        if (!CPU_ISSET_S(cpu, sizeof listed, listed))
            hwloc_bitmap_clr(allowed, cpu);
    return hwloc_bitmap_intersects(allowed, hwloc_topology_get_topology_cpuset(hwloc)) ||
           error_set(error, "the cpuset leaves no CPU of the machine");
}

struct topology *topology_load(struct topology_request request, struct error *error)
{
    hwloc_topology_t hwloc = discovery_run(&request, !discovery_root(&request), error);
    if (!hwloc)
        return NULL;
    struct topology *topology = NULL;
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (find_allowed(hwloc, &request, allowed, error)) {
        topology = memory_zeroed(1, sizeof *topology);
        topology->replayed = !hwloc_topology_is_thissystem(hwloc);
        name_model(topology, hwloc);
        add_cpus(topology, hwloc, allowed);
        add_domains(topology, hwloc, DOMAIN_NODE, HWLOC_OBJ_MACHINE);
        add_domains(topology, hwloc, DOMAIN_SOCKET, HWLOC_OBJ_PACKAGE);
        add_domains(topology, hwloc, DOMAIN_DIE, HWLOC_OBJ_DIE);
        if (!request.without_caches)
            add_domains(topology, hwloc, DOMAIN_CACHE, add_caches(topology, hwloc));
        add_memories(topology, hwloc, true);
        add_memories(topology, hwloc, false);
        if (request.detailed) {
            add_distances(topology, hwloc);
            add_kinds(topology, hwloc);
            add_gpus(topology, hwloc, discovery_root(&request));
        }
    }
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(hwloc);
    return topology;
}
