#include "cli/node/portrait.h"

#include "views/json_values.h"

static json_t *numbers(const cpu_order *cpus)
{
    return MAP(cpu, cpus, whole(*cpu));
}

static json_t *name_or_null(const char *name)
{
    return text(*name ? name : NULL);
}

static json_t *index_of(const struct topology *topology, enum domain_kind kind, unsigned cpu)
{
    const struct domain *domain = topology_domain_of(topology, kind, cpu);
    return domain ? whole(domain->index) : json_null();
}

static json_t *cpu_of(const struct topology *topology, const struct cpu *cpu)
{
    return OBJECT({"cpu", whole(cpu->number)}, {"core", whole(cpu->core)},
                  {"thread", whole(cpu->thread)},
                  {"socket", index_of(topology, DOMAIN_SOCKET, cpu->number)},
                  {"die", index_of(topology, DOMAIN_DIE, cpu->number)},
                  {"numa_node", index_of(topology, DOMAIN_MEMORY, cpu->number)},
                  {"kind", whole_if(topology->kinds.count, cpu->kind)},
                  {"allowed", json_boolean(cpu->allowed)});
}

static json_t *domain_of(const struct domain *domain)
{
    return OBJECT({"name", text(domain->name)}, {"cpus", numbers(&domain->cpus)},
                  {"all_cpus", numbers(&domain->all)});
}

static json_t *cache_of(const struct cache *cache)
{
    return OBJECT({"level", whole(cache->level)}, {"bytes", whole_if(cache->bytes, cache->bytes)},
                  {"line_bytes", whole_if(cache->line_bytes, cache->line_bytes)},
                  {"ways", whole_if(cache->ways, cache->ways)}, {"cpus", numbers(&cache->cpus)});
}

static json_t *memory_of(const struct topology *topology, const struct memory *memory)
{
    size_t count = topology->memories.count, row = (size_t)(memory - topology->memories.items);
    json_t *distances = topology->distances ? json_array() : json_null();
    for (size_t i = 0; topology->distances && i < count; i++)
        json_array_append_new(distances, whole(topology->distances[row * count + i]));
    return OBJECT({"domain", json_sprintf("M%zu", row)}, {"node", whole(memory->number)},
                  {"bytes", whole_if(memory->bytes, memory->bytes)},
                  {"allowed", json_boolean(memory->allowed)}, {"distances", distances});
}

static json_t *kind_of(const struct core_kind *kind)
{
    return OBJECT({"name", name_or_null(kind->name)},
                  {"greatest_hz", whole_if(kind->greatest_hz, kind->greatest_hz)});
}

static json_t *gpu_of(const struct topology *topology, const struct installed_gpu *gpu)
{
    return OBJECT({"domain", json_sprintf("G%td", gpu - topology->gpus.items)},
                  {"address", text(gpu->address)}, {"model", text(gpu->name)});
}

void portrait_json(const struct topology *topology, FILE *out)
{
    json_print(OBJECT({"model", name_or_null(topology->model)},
                      {"sockets", whole(topology_count(topology, DOMAIN_SOCKET))},
                      {"dies", whole(topology_count(topology, DOMAIN_DIE))},
                      {"numa_nodes", whole(topology->memories.count)},
                      {"cores", whole(topology->cores)}, {"threads", whole(topology->cpus.count)},
                      {"cpus", MAP(cpu, &topology->cpus, cpu_of(topology, cpu))},
                      {"domains", MAP(domain, &topology->domains, domain_of(domain))},
                      {"caches", MAP(cache, &topology->caches, cache_of(cache))},
                      {"memories", MAP(memory, &topology->memories, memory_of(topology, memory))},
                      {"core_kinds", MAP(kind, &topology->kinds, kind_of(kind))},
                      {"gpus", MAP(gpu, &topology->gpus, gpu_of(topology, gpu))}),
               out);
}
