#include "bench/description.h"

#include "base/progress.h"

/* Between them they have each mix of loads and stores; sum moves the same data as load. */
static const enum kernel STREAMING[] = {KERNEL_LOAD, KERNEL_STORE, KERNEL_COPY,   KERNEL_UPDATE,
                                        KERNEL_DDOT, KERNEL_DAXPY, KERNEL_STREAM, KERNEL_TRIAD};

struct survey {
    const struct topology *topology;
    cpu_order one, all;
    uint64_t memory_bytes;
    struct trial trial;
    struct description *description;
    struct error *error;
    bool failed;
    bool counting; /* the measurements to come, without making them */
};

/* After a failure it does nothing, so that callers need not check each figure. */
static struct rate take(struct survey *survey, struct variant variant, cpu_order cpus,
                        uint64_t bytes)
{
    struct rate rate = {0};
    struct trial trial = {variant, .small_pages = survey->trial.small_pages,
                          .least_s = survey->trial.least_s};
    survey->description->measurements++;
    if (survey->counting || survey->failed)
        return rate;
    survey->failed = !measure_group(&trial, (struct work_group){cpus, bytes}, &rate, survey->error);
    survey->description->unsettled += !rate.settled;
    progress_advance(1);
    return rate;
}

static double peak(struct survey *survey, cpu_order cpus, enum instruction_set set,
                   enum precision precision)
{
    struct variant variant = {KERNEL_PEAKFLOPS, precision, set};
    return take(survey, variant, cpus, room_within(survey->topology, &cpus, 1)).flops_per_s;
}

static double accesses_per_s(struct survey *survey, enum kernel kernel, enum instruction_set set)
{
    struct variant variant = {kernel, PRECISION_DOUBLE, set};
    struct rate rate =
        take(survey, variant, survey->one, room_within(survey->topology, &survey->one, 1));
    return rate.bytes_per_s * 8 / SETS[set].bits;
}

static void survey_widths(struct survey *survey)
{
    struct description *description = survey->description;
    for (enum instruction_set set = 0; set < SET_COUNT; set++) {
        if (!set_is_usable(set))
            continue;
        struct width_rates *width = &description->widths[description->width_count++];
        width->set = set;
        for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
            width->flops_per_s[precision] = peak(survey, survey->one, set, precision);
        width->loads_per_s = accesses_per_s(survey, KERNEL_LOAD, set);
        width->stores_per_s = accesses_per_s(survey, KERNEL_STORE, set);
    }
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
        description->flops_per_s[precision] = peak(survey, survey->all, set_widest(), precision);
}

static struct level_rates stream_through(struct survey *survey, cpu_order cpus, unsigned level)
{
    struct level_rates rates = {level ? room_within(survey->topology, &cpus, level)
                                      : survey->memory_bytes};
    for (size_t i = 0; i < COUNT_OF(STREAMING); i++) {
        enum kernel kernel = STREAMING[i];
        struct variant variant = {kernel, PRECISION_DOUBLE, set_widest()};
        rates.plain[kernel] = take(survey, variant, cpus, rates.measured_bytes).bytes_per_s;
        variant.nontemporal = true;
        if (!level && !kernel_works_in_place(kernel) && variant_loop(variant))
            rates.nontemporal[kernel] =
                take(survey, variant, cpus, rates.measured_bytes).bytes_per_s;
    }
    return rates;
}

static void survey_level(struct survey *survey, struct level level, const cpu_order *sharers)
{
    FOR_EACH (cpu, sharers)
        level.cores += topology_cpu(survey->topology, *cpu)->thread == 0;
    level.one_core = stream_through(survey, survey->one, level.number);
    level.all_cores =
        survey->all.count > 1 ? stream_through(survey, survey->all, level.number) : level.one_core;
    struct variant chase = {KERNEL_LATENCY};
    level.latency_s = take(survey, chase, survey->one, level.one_core.measured_bytes).latency_s;
    survey->description->levels[survey->description->level_count++] = level;
}

static void survey_all(struct survey *survey)
{
    const struct topology *topology = survey->topology;
    *survey->description = (struct description){0};
    survey_widths(survey);
    for (unsigned number = 1; number <= MOST_LEVELS; number++) {
        const struct cache *cache = topology_cache_of(topology, number, survey->one.items[0]);
        if (cache && cache->bytes)
            survey_level(survey,
                         (struct level){number, cache->bytes, .line_bytes = cache->line_bytes},
                         &cache->cpus);
    }
    struct level memory = {0};
    FOR_EACH (node, &topology->memories)
        memory.bytes += node->bytes;
    survey_level(survey, memory, &topology->domains.items[0].all);
}

bool description_measure(const struct topology *topology, const struct work_group *group,
                         struct trial trial, struct description *description, struct error *error)
{
    struct survey survey = {
        topology, {group->cpus.items, 1}, group->cpus, group->bytes, trial, description,
        error,    .counting = true};
    survey_all(&survey);
    progress_begin("Measuring", description->measurements);
    survey.counting = false;
    survey_all(&survey);
    progress_end();
    return !survey.failed && core_measure(group->cpus.items[0], &description->core, error);
}
