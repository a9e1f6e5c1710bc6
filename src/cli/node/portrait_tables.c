#include "cli/node/portrait.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *portrait_size(struct words *words, uint64_t bytes)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (!bytes)
        return "unknown";
    size_t unit = 0;
    double value = (double)bytes;
    for (; value >= 1024; unit++)
        value /= 1024;
    return words_format(words, "%.*g %s", value < 999.5 ? 3 : 4, value, UNITS[unit]);
}

static const char *ranges(struct words *words, const cpu_order *cpus)
{
    return cpus->count ? *ARRAY_ADD(&words->texts) = cpu_order_ranges(cpus) : "none";
}

static void print_summary(const struct topology *topology, struct words *words, FILE *out)
{
    size_t sockets = topology_count(topology, DOMAIN_SOCKET);
    size_t dies = topology_count(topology, DOMAIN_DIE);
    if (topology->model[0])
        fprintf(out, "%s\n", words_format(words, "%s", topology->model));
    fprintf(out, "%s, ", words_plural(words, sockets, "socket"));
    if (dies != sockets)
        fprintf(out, "%s, ", words_plural(words, dies, "die"));
    fprintf(out, "%s, %s, %s", words_plural(words, topology->memories.count, "NUMA node"),
            words_plural(words, topology->cores, "core"),
            words_plural(words, topology->cpus.count, "CPU"));
    if (topology->cpus.count % topology->cores == 0)
        fprintf(out, " (%s a core)",
                words_plural(words, topology->cpus.count / topology->cores, "thread"));
    if (topology->gpus.count)
        fprintf(out, ", %s", words_plural(words, topology->gpus.count, "GPU"));
    fputc('\n', out);
    const struct domain *node = topology->domains.items;
    if (node->cpus.count < node->all.count)
        fprintf(out, "This job may use %s: %s\n", words_plural(words, node->cpus.count, "CPU"),
                ranges(words, &node->cpus));
}

static void print_domains(const struct topology *topology, struct words *words, FILE *out)
{
    static const char *const KINDS[] = {
        [DOMAIN_NODE] = "node",   [DOMAIN_SOCKET] = "socket",    [DOMAIN_DIE] = "die",
        [DOMAIN_CACHE] = "cache", [DOMAIN_MEMORY] = "NUMA node", [DOMAIN_GPU] = "near GPU"};
    fputs("\nDomain  kind       cores  allowed CPUs\n", out);
    FOR_EACH (domain, &topology->domains)
        fprintf(out, "%-7s %-10s %5zu  %s\n", domain->name, KINDS[domain->kind], domain->cores,
                ranges(words, &domain->cpus));
}

static bool are_alike(const struct cache *a, const struct cache *b)
{
    return a->level == b->level && a->bytes == b->bytes && a->cpus.count == b->cpus.count;
}

static const char *count_or_dash(struct words *words, unsigned count)
{
    return count ? words_format(words, "%u", count) : "-";
}

static void print_caches(const struct topology *topology, struct words *words, FILE *out)
{
    if (topology->caches.count)
        fputs("\nCache       size  count  CPUs each  line  ways\n", out);
    FOR_EACH (cache, &topology->caches) {
        const struct cache *first = topology->caches.items;
        while (!are_alike(first, cache))
            first++;
        if (first != cache)
            continue;
        size_t count = 0;
        FOR_EACH (other, &topology->caches)
            count += are_alike(other, cache);
        fprintf(out, "L%-5u %9s %6zu %10zu %5s %5s\n", cache->level,
                portrait_size(words, cache->bytes), count, cache->cpus.count,
                count_or_dash(words, cache->line_bytes), count_or_dash(words, cache->ways));
    }
}

static void print_memories(const struct topology *topology, struct words *words, FILE *out)
{
    size_t count = topology->memories.count;
    fprintf(out, "\nMemory      size   node%s", topology->distances ? "  distance to" : "");
    for (size_t i = 0; topology->distances && i < count; i++)
        fprintf(out, " %3s", words_format(words, "M%zu", i));
    for (size_t i = 0; i < count; i++) {
        const struct memory *memory = &topology->memories.items[i];
        fprintf(out, "\nM%-5zu %9s %6u%*s", i, portrait_size(words, memory->bytes), memory->number,
                topology->distances ? (int)strlen("  distance to") : 0, "");
        for (size_t j = 0; topology->distances && j < count; j++)
            fprintf(out, " %3" PRIu64, topology->distances[i * count + j]);
        fputs(memory->allowed ? "" : "  not allowed", out);
    }
    fputc('\n', out);
}

static void print_kinds(const struct topology *topology, struct words *words, FILE *out)
{
    if (topology->kinds.count)
        fputs("\nCore kind        at most  CPUs\n", out);
    for (size_t i = 0; i < topology->kinds.count; i++) {
        const struct core_kind *kind = &topology->kinds.items[i];
        cpu_order cpus = {0};
        FOR_EACH (cpu, &topology->cpus)
            if (cpu->kind == i)
                *ARRAY_ADD(&cpus) = cpu->number;
        fprintf(out, "%-15s %8s  %s\n", words_format(words, "%zu %s", i, kind->name),
                kind->greatest_hz ? words_format(words, "%.1f GHz", (double)kind->greatest_hz / 1e9)
                                  : "unknown",
                ranges(words, &cpus));
        free(cpus.items);
    }
}

static void print_gpus(const struct topology *topology, struct words *words, FILE *out)
{
    if (topology->gpus.count)
        fputs("\nGPU     address       model\n", out);
    for (size_t i = 0; i < topology->gpus.count; i++)
        fprintf(out, "G%-6zu %-13s %s\n", i, topology->gpus.items[i].address,
                words_format(words, "%s", topology->gpus.items[i].name));
}

void portrait_tables(const struct topology *topology, FILE *out)
{
    struct words words = {0};
    print_summary(topology, &words, out);
    print_domains(topology, &words, out);
    print_caches(topology, &words, out);
    print_memories(topology, &words, out);
    print_kinds(topology, &words, out);
    print_gpus(topology, &words, out);
    words_free(&words);
}

void portrait_cpus(const struct topology *topology, FILE *out)
{
    static const enum domain_kind COLUMNS[] = {DOMAIN_SOCKET, DOMAIN_DIE, DOMAIN_CACHE,
                                               DOMAIN_MEMORY};
    fputs("  CPU   core thread socket    die  cache memory allowed\n", out);
    FOR_EACH (cpu, &topology->cpus) {
        fprintf(out, "%5u %6u %6u", cpu->number, cpu->core, cpu->thread);
        for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
            const struct domain *domain = topology_domain_of(topology, COLUMNS[i], cpu->number);
            fprintf(out, " %6s", domain ? domain->name : "-");
        }
        fprintf(out, " %7s\n", cpu->allowed ? "yes" : "no");
    }
}
