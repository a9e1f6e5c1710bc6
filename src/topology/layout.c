#include "topology/layout.h"

#include "base/memory.h"
#include "topology/expression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct per_domain {
    enum domain_kind kind;
    size_t ranks, threads;
};

static bool read_count(const char **at, size_t *count)
{
    char *end;
    if (**at != ':' || !isdigit((unsigned char)(*at)[1]))
        return false;
    *count = strtoul(*at + 1, &end, 10);
    *at = end;
    return *count >= 1 && *count <= MOST_CPUS;
}

static bool read_per_domain(const struct layout_request *request, struct per_domain *each)
{
    const char *at = request->per_domain;
    *each = (struct per_domain){(enum domain_kind)toupper((unsigned char)*at), 0,
                                request->threads ? request->threads : 1};
    if (!*at++ || !strchr("NSDCMG", (int)each->kind) || !read_count(&at, &each->ranks))
        return false;
    return !*at || (read_count(&at, &each->threads) && !*at);
}

/* With no topology it only checks their form. */
static bool evaluate_parts(const struct topology *topology, const char *pin, layout *made,
                           struct error *error)
{
    char *copy = memory_copy_text(pin);
    bool good = true;
    for (char *rest = copy; good && rest;) {
        const char *part = strsep(&rest, "_");
        if (!*part && *pin)
            good = error_set(error, "`%.200s`, at character %zu: a rank's CPUs are missing", pin,
                             (size_t)(part - copy) + 1);
        else
            good = topology ? expression_evaluate(topology, part, ARRAY_ADD(made), error)
                            : expression_check_form(part, error);
    }
    free(copy);
    return good;
}

bool layout_check_form(const struct layout_request *request, struct error *error)
{
    struct per_domain each;
    if (request->per_domain && !read_per_domain(request, &each))
        return error_set(error,
                         "`%.200s`: expected KIND:RANKS[:THREADS], such as S:2, where KIND is one "
                         "of N, S, D, C, M and G",
                         request->per_domain);
    return !request->pin || evaluate_parts(NULL, request->pin, NULL, error);
}

size_t layout_ranks(const struct topology *topology, const struct layout_request *request)
{
    size_t ranks = 0;
    struct per_domain each;
    if (request->per_domain && read_per_domain(request, &each))
        FOR_EACH (domain, &topology->domains)
            ranks += domain->kind == each.kind && domain->cpus.count ? each.ranks : 0;
    for (const char *at = request->pin; at && (at = strchr(at, '_')); at++)
        ranks += ranks ? 1 : 2;
    return ranks;
}

/* Gives `ranks` ranks the next `threads` of `cpus` each, which `source` names. */
static bool deal(const struct layout_request *request, const cpu_order *cpus, const char *source,
                 size_t ranks, size_t threads, layout *made, struct error *error)
{
    if (ranks * threads > cpus->count && !request->oversubscribe)
        return error_set(
            error,
            "%zu rank%s of %zu thread%s need%s %zu CPUs, but %.200s has %zu; use fewer, "
            "or --oversubscribe",
            ranks, ranks == 1 ? "" : "s", threads, threads == 1 ? "" : "s", ranks == 1 ? "s" : "",
            ranks * threads, source, cpus->count);
    if (made->count + ranks > MOST_CPUS || ranks * threads > (size_t)8 * MOST_CPUS)
        return error_set(error, "%zu ranks of %zu threads are too many for a host", ranks, threads);
    for (size_t next = 0; cpus->count && ranks--;) {
        cpu_order *rank = ARRAY_ADD(made);
        while (rank->count < threads)
            *ARRAY_ADD(rank) = cpus->items[next++ % cpus->count];
    }
    return true;
}

static bool deal_domains(const struct topology *topology, const struct layout_request *request,
                         struct per_domain each, layout *made, struct error *error)
{
    FOR_EACH (domain, &topology->domains) {
        if (domain->kind != each.kind || !domain->cpus.count)
            continue;
        cpu_order cpus = topology_cores_first(topology, domain);
        const char *name = each.kind == DOMAIN_NODE ? "the host" : domain->name;
        bool good = deal(request, &cpus, name, each.ranks, each.threads, made, error);
        free(cpus.items);
        if (!good)
            return false;
    }
    return made->count || error_set(error, "the machine has no domain of kind %c", each.kind);
}

static bool deal_expressions(const struct topology *topology, const struct layout_request *request,
                             size_t ranks, layout *made, struct error *error)
{
    layout parts = {0};
    bool good = evaluate_parts(topology, request->pin, &parts, error);
    char *source = memory_format(parts.count > 1 ? "a part of `%s`" : "`%s`", request->pin);
    size_t sharers = parts.count > 1 ? 1 : ranks;
    FOR_EACH (part, &parts) {
        size_t threads = request->threads ? request->threads : part->count / sharers;
        good = good && deal(request, part, source, sharers, threads ? threads : 1, made, error);
    }
    free(source);
    layout_free(&parts);
    return good;
}

bool layout_make(const struct topology *topology, const struct layout_request *request,
                 size_t ranks, layout *made, struct error *error)
{
    if (request->pin)
        return deal_expressions(topology, request, ranks, made, error);
    struct per_domain each = {DOMAIN_NODE, ranks, request->threads ? request->threads : 1};
    if (request->per_domain)
        read_per_domain(request, &each);
    return deal_domains(topology, request, each, made, error) &&
           (made->count >= ranks ||
            error_set(error, "`%s` places %zu ranks here, not %zu; describe this host with --input",
                      request->per_domain, made->count, ranks));
}

void layout_free(layout *made)
{
    FOR_EACH (rank, made)
        free(rank->items);
    free(made->items);
}
