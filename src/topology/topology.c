#include "topology/topology.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void topology_free(struct topology *topology)
{
    if (!topology)
        return;
    FOR_EACH (domain, &topology->domains) {
        free(domain->all.items);
        free(domain->cpus.items);
    }
    FOR_EACH (cache, &topology->caches)
        free(cache->cpus.items);
    free(topology->cpus.items);
    free(topology->domains.items);
    free(topology->caches.items);
    free(topology->memories.items);
    free(topology->distances);
    free(topology->kinds.items);
    free(topology->gpus.items);
    free(topology);
}

/* A `struct cpu` starts with its number, so this orders those too. */
static int by_number(const void *a, const void *b)
{
    return ORDER(*(const unsigned *)a, *(const unsigned *)b);
}

const struct cpu *topology_cpu(const struct topology *topology, unsigned number)
{
    return bsearch(&number, topology->cpus.items, topology->cpus.count, sizeof(struct cpu),
                   by_number);
}

const struct domain *topology_domain(const struct topology *topology, const char *name)
{
    FOR_EACH (domain, &topology->domains)
        if (strcasecmp(domain->name, name) == 0)
            return domain;
    return NULL;
}

const struct domain *topology_domain_of(const struct topology *topology, enum domain_kind kind,
                                        unsigned cpu)
{
    FOR_EACH (domain, &topology->domains)
        if (domain->kind == kind && cpu_order_has(&domain->all, cpu))
            return domain;
    return NULL;
}

const struct cache *topology_cache_of(const struct topology *topology, unsigned level, unsigned cpu)
{
    FOR_EACH (cache, &topology->caches)
        if (cache->level == level && cpu_order_has(&cache->cpus, cpu))
            return cache;
    return NULL;
}

size_t topology_count(const struct topology *topology, enum domain_kind kind)
{
    size_t count = 0;
    FOR_EACH (domain, &topology->domains)
        count += domain->kind == kind;
    return count;
}

cpu_order topology_cores_first(const struct topology *topology, const struct domain *domain)
{
    cpu_order order = {0};
    for (unsigned thread = 0; order.count < domain->cpus.count; thread++)
        FOR_EACH (cpu, &domain->cpus)
            if (topology_cpu(topology, *cpu)->thread == thread)
                *ARRAY_ADD(&order) = *cpu;
    return order;
}

bool cpu_order_has(const cpu_order *order, unsigned cpu)
{
    FOR_EACH (each, order)
        if (*each == cpu)
            return true;
    return false;
}

static char *room_for(const cpu_order *order)
{
    return memory_zeroed(order->count + 1, sizeof "4294967295");
}

char *cpu_order_text(const cpu_order *order)
{
    char *text = room_for(order), *end = text;
    FOR_EACH (cpu, order)
        end += sprintf(end, "%s%u", end > text ? "," : "", *cpu);
    return text;
}

char *cpu_order_ranges(const cpu_order *order)
{
    cpu_order sorted = {0};
    FOR_EACH (cpu, order)
        *ARRAY_ADD(&sorted) = *cpu;
    ARRAY_SORT(&sorted, by_number);
    char *text = room_for(order), *end = text;
    for (size_t i = 0; i < sorted.count; i++) {
        unsigned first = sorted.items[i];
        while (i + 1 < sorted.count && sorted.items[i + 1] <= sorted.items[i] + 1)
            i++;
        end += sprintf(end, "%s%u", end > text ? "," : "", first);
        if (sorted.items[i] > first)
            end += sprintf(end, "-%u", sorted.items[i]);
    }
    free(sorted.items);
    return text;
}
