#include "model/prediction.h"

#include "model/breakdown.h"
#include "model/formula.h"

#include <math.h>
#include <stdlib.h>

const struct resource_name RESOURCE_NAMES[RESOURCES] = {{"flops", "floating-point rate"},
                                                        {"divides", "divides"},
                                                        {"latency", "latency of a sum"},
                                                        {"integer", "integer rate"},
                                                        {"loads", "load rate"},
                                                        {"stores", "store rate"},
                                                        {"branches", "one iteration a cycle"},
                                                        {"l1", "L1 bandwidth"},
                                                        {"l2", "L2 bandwidth"},
                                                        {"l3", "L3 bandwidth"},
                                                        {"memory", "memory bandwidth"}};

/* Data that fills a cache to the brim does not stay in it. */
static const double USABLE_SHARE = 0.9;

/* About the reorder buffer of a current core. */
static const double OVERLAPPING_INSTRUCTIONS = 500;

void prediction_caches(const struct ceilings *ceilings, double *caches)
{
    for (unsigned level = 0; level < CACHES; level++)
        caches[level] = fmax(level ? caches[level - 1] : 1,
                             ceilings_bandwidth(ceilings, level, MIX_STREAM) > 0
                                 ? USABLE_SHARE * ceilings->levels[level].size_bytes
                                 : 0);
}

static enum width width_of(unsigned bytes)
{
    return bytes <= 8    ? WIDTH_SCALAR
           : bytes <= 16 ? WIDTH_128
           : bytes <= 32 ? WIDTH_256
                         : WIDTH_512;
}

/* A width that the file leaves out runs as many instructions a second as a wider one, or as many
 * flops as a narrower. */
static double flops_rate(const struct ceilings *ceilings, enum width width, bool is_single)
{
    double rate = 0;
    for (enum width other = 0; other < WIDTHS; other++) {
        const double *given = ceilings->widths[other].flops_per_s;
        double own = given[is_single] > 0 ? given[is_single] : given[0] * (other ? 2 : 1);
        if (own > 0 && other >= width)
            return other == width ? own
                                  : own / (1 << (other - width)) / (is_single && !width ? 2 : 1);
        rate = own > 0 ? own : rate;
    }
    return rate;
}

static void add_time(double *time_s, double amount, double rate)
{
    *time_s += amount <= 0 ? 0 : rate > 0 ? amount / rate : NAN;
}

static void time_instruction(const struct model *model, const struct ceilings *ceilings,
                             const struct instruction *instruction, double runs, double *times_s)
{
    const uint16_t *costs = instruction->costs;
    const struct width_ceilings *access = &ceilings->widths[width_of(instruction->access_bytes)];
    enum width width = costs[FP_512]   ? WIDTH_512
                       : costs[FP_256] ? WIDTH_256
                       : costs[FP_128] ? WIDTH_128
                                       : WIDTH_SCALAR;
    /* The narrow peaks of x86 are measured without FMA. */
    bool is_doubled = instruction->is_fused && width <= WIDTH_128 &&
                      image_architecture(model->code.image) == &X86_64;
    add_time(&times_s[RESOURCE_FLOPS], runs * costs[FLOPS] / (1 + is_doubled),
             flops_rate(ceilings, width, instruction->is_single));
    add_time(&times_s[RESOURCE_DIVIDES], runs * instruction->is_divide, ceilings->divides_per_s);
    add_time(&times_s[RESOURCE_INTEGER], runs * costs[INTEGER], ceilings->integer_per_s);
    add_time(&times_s[RESOURCE_LOADS], runs * costs[LOADS], access->loads_per_s);
    add_time(&times_s[RESOURCE_STORES], runs * costs[STORES], access->stores_per_s);
}

/* For a loop of one block: how much later each iteration has its last result than the one before.
 */
static double chain_s(const struct ceilings *ceilings, const struct basic_block *block)
{
    double ready_s[32] = {0}, latest_s[3] = {0};
    double fused_s =
        ceilings->fma_latency_s > 0 ? ceilings->fma_latency_s : ceilings->multiply_latency_s;
    for (size_t pass = 0; block->next[1] == block && pass < COUNT_OF(latest_s); pass++)
        FOR_EACH (instruction, &block->instructions) {
            double at_s = 0;
            for (unsigned i = 0; i < COUNT_OF(ready_s); i++)
                at_s = instruction->sources >> i & 1 ? fmax(at_s, ready_s[i]) : at_s;
            if (instruction->costs[FLOPS])
                at_s += fmax(ceilings->add_latency_s, instruction->is_fused ? fused_s : 0);
            if (instruction->written)
                ready_s[(instruction->written - FIRST_VECTOR) / 2] = at_s;
            latest_s[pass] = fmax(latest_s[pass], at_s);
        }
    return latest_s[2] - latest_s[1];
}

/* The sums of a short inner loop overlap with those of its next start. */
static bool is_long(const struct model *model, const struct count *count,
                    const struct basic_block *block, double runs)
{
    const struct loop *outer = block->loop ? block->loop->parent : NULL;
    FOR_EACH (entry, &count->tally.entries)
        if (outer && entry->block == outer->header && entry->measure == RUNS)
            return runs * (double)block->instructions.count >
                   OVERLAPPING_INSTRUCTIONS * formula_value(model, entry->amount);
    return true;
}

struct stretch {
    const struct loop *loop;
    double times_s[FIRST_LEVEL_RESOURCE];
};

/* Within a loop the units work side by side, and loops run one after another. */
static double time_core(const struct model *model, const struct count *count,
                        const struct ceilings *ceilings, double *times_s)
{
    ARRAY(struct stretch) stretches = {0};
    FOR_EACH (entry, &count->tally.entries) {
        const struct basic_block *block = entry->block;
        if (entry->measure != RUNS)
            continue;
        size_t i = 0;
        while (i < stretches.count && stretches.items[i].loop != block->loop)
            i++;
        if (i == stretches.count)
            ARRAY_ADD(&stretches)->loop = block->loop;
        double runs = formula_value(model, entry->amount), *own = stretches.items[i].times_s;
        FOR_EACH (instruction, &block->instructions)
            time_instruction(model, ceilings, instruction, runs, own);
        if (is_long(model, count, block, runs))
            own[RESOURCE_LATENCY] += runs * chain_s(ceilings, block);
        add_time(&own[RESOURCE_BRANCHES], runs * (block->loop && block->loop->header == block),
                 ceilings->clock_hz);
    }
    double total = 0;
    FOR_EACH (stretch, &stretches) {
        double longest = 0;
        for (enum resource resource = 0; resource < FIRST_LEVEL_RESOURCE; resource++) {
            times_s[resource] += stretch->times_s[resource];
            longest = fmax(longest, stretch->times_s[resource]);
        }
        total += longest;
    }
    free(stretches.items);
    return total;
}

static enum mix mix_of(const struct count *count, double loaded, double stored)
{
    unsigned arrays = 0;
    bool is_in_place = true;
    FOR_EACH (span, &count->tally.spans) {
        bool is_loaded = false;
        FOR_EACH (other, &count->tally.spans)
            is_loaded |= other->object == span->object && !other->is_store;
        is_in_place &= is_loaded;
        arrays += !span->is_store;
    }
    return stored < loaded / 8     ? (arrays > 1 ? MIX_DDOT : MIX_LOAD)
           : loaded < stored / 2   ? MIX_STORE
           : loaded < 1.4 * stored ? (is_in_place ? MIX_UPDATE : MIX_COPY)
           : loaded < 2.5 * stored ? (is_in_place ? MIX_DAXPY : MIX_STREAM)
                                   : MIX_TRIAD;
}

static double traffic(const struct model *model, const struct count *count, unsigned level,
                      bool is_store)
{
    if (!level)
        return formula_value(model, breakdown_total(count).of[is_store ? STORE_BYTES : LOAD_BYTES]);
    FOR_EACH (entry, &count->tally.entries)
        if (entry->measure == FIRST_TRAFFIC + 2 * (level - 1) + is_store)
            return formula_value(model, entry->amount);
    return 0;
}

static double peak_for(const struct model *model, const struct count *count,
                       const struct ceilings *ceilings)
{
    double singles = 0;
    FOR_EACH (entry, &count->tally.entries) {
        double runs = entry->measure == RUNS ? formula_value(model, entry->amount) : 0;
        for (size_t i = 0; runs > 0 && i < entry->block->instructions.count; i++) {
            const struct instruction *instruction = &entry->block->instructions.items[i];
            singles += runs * instruction->costs[FLOPS] * (instruction->is_single ? 1 : -1);
        }
    }
    return flops_rate(ceilings, WIDTH_512, singles > 0);
}

struct prediction prediction_of(const struct model *model, const struct count *count,
                                const struct ceilings *ceilings)
{
    struct prediction prediction = {.peak_flops_per_s = peak_for(model, count, ceilings)};
    prediction.time_s = time_core(model, count, ceilings, prediction.times_s);
    while (prediction.level < CACHES && count->working_set > model->caches[prediction.level])
        prediction.level++;
    for (unsigned level = 0; level < LEVELS; level++) {
        double loaded = traffic(model, count, level, false),
               stored = traffic(model, count, level, true);
        prediction.traffic_bytes[level] = level <= prediction.level ? loaded + stored : 0;
        prediction.bytes_per_s[level] =
            ceilings_bandwidth(ceilings, level, mix_of(count, loaded, stored));
        add_time(&prediction.times_s[FIRST_LEVEL_RESOURCE + level], prediction.traffic_bytes[level],
                 prediction.bytes_per_s[level]);
    }
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        prediction.time_s = fmax(prediction.time_s, prediction.times_s[resource]);
        if (prediction.times_s[resource] > prediction.times_s[prediction.limit])
            prediction.limit = resource;
    }
    return prediction;
}
