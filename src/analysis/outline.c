#include "analysis/outline.h"

#include "base/memory.h"

#include <stdlib.h>

/* A site earns its place by time with this share of the run in it, or on either side of it. */
static const double NOTABLE = 0.005;

struct candidate {
    size_t site;
    bool notable;
    double weight_s;
    uint64_t count;
};

/* After the notable come the frequent, which are cheap steps of the same loops and join them up. */
static int by_claim(const void *a, const void *b)
{
    const struct candidate *x = a, *y = b;
    if (x->notable != y->notable)
        return ORDER(y->notable, x->notable);
    if (!x->notable && x->count != y->count)
        return ORDER(y->count, x->count);
    return x->weight_s != y->weight_s ? ORDER(y->weight_s, x->weight_s) : ORDER(x->site, y->site);
}

/* By site: whether it is in the outline. */
static bool *choose(const struct study *study, size_t most_sites, double whole_s)
{
    size_t count = study->sites.count;
    struct candidate *candidates = memory_zeroed(count, sizeof *candidates);
    for (size_t i = 0; i < count; i++)
        candidates[i] = (struct candidate){i, .weight_s = study->sites.items[i].time_s,
                                           .count = study->sites.items[i].count};
    FOR_EACH (computation, &study->computations) {
        candidates[computation->from].weight_s += computation->time_s;
        candidates[computation->to].weight_s += computation->time_s;
    }
    for (size_t i = 0; i < count; i++)
        candidates[i].notable = candidates[i].weight_s >= NOTABLE * whole_s;
    array_sort(candidates, count, sizeof *candidates, by_claim);

    bool *chosen = memory_zeroed(count, sizeof *chosen);
    for (size_t i = 0; i < count && i < most_sites; i++)
        chosen[candidates[i].site] = candidates[i].weight_s > 0 || candidates[i].count;
    free(candidates);
    return chosen;
}

static const struct computation *usual_way_on(const struct study *study,
                                              const struct outline *outline, size_t site,
                                              const bool *waiting)
{
    const struct computation *usual = NULL;
    FOR_EACH (number, &outline->computations) {
        const struct computation *way = &study->computations.items[*number];
        if (way->from == site && waiting[way->to] && (!usual || way->count > usual->count))
            usual = way;
    }
    return usual;
}

/* Sites are numbered as they were first met, so the lowest that still waits starts a new chain. */
static void put_in_order(const struct study *study, struct outline *outline, bool *waiting)
{
    for (size_t first = 0; first < study->sites.count; first++) {
        for (size_t site = first; waiting[site];) {
            *ARRAY_ADD(&outline->sites) = site;
            outline->shown_s += study->sites.items[site].time_s;
            waiting[site] = false;
            const struct computation *way = usual_way_on(study, outline, site, waiting);
            site = way ? way->to : site;
        }
    }
}

struct outline outline_trace(const struct study *study, size_t most_sites)
{
    struct outline outline = {0};
    FOR_EACH (site, &study->sites)
        outline.whole_s += site->time_s;
    FOR_EACH (computation, &study->computations)
        outline.whole_s += computation->time_s;

    bool *chosen = choose(study, most_sites, outline.whole_s);
    FOR_EACH (computation, &study->computations) {
        if (computation->count && chosen[computation->from] && chosen[computation->to]) {
            *ARRAY_ADD(&outline.computations) = (size_t)(computation - study->computations.items);
            outline.shown_s += computation->time_s;
        }
    }
    put_in_order(study, &outline, chosen);
    free(chosen);
    return outline;
}

void outline_free(struct outline *outline)
{
    free(outline->sites.items);
    free(outline->computations.items);
}
