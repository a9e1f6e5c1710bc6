#include "cli/bench/session.h"

#include "bench/room.h"

static bool check_room(struct session *session, uint64_t bytes, const char *where, struct room room)
{
    struct words *words = &session->words;
    return bytes <= room.bytes ||
           error_set(&session->error,
                     "the arrays take %s%s, but only %s is %s; give a smaller size",
                     words_bytes(words, bytes), where, words_bytes(words, room.bytes), room.limit);
}

/* Counts the arrays that are bound to the node. Those that alternate over several may spill. */
static bool check_node(struct session *session, const work_group_list *groups, enum kernel kernel,
                       size_t index)
{
    node_set node = {0};
    CPU_SET(session->topology->memories.items[index].number, &node);
    uint64_t bytes = 0;
    FOR_EACH (group, groups)
        for (int i = 0; i < KERNELS[kernel].arrays; i++)
            if (CPU_EQUAL(&group->arrays[i].nodes, &node))
                bytes += group->bytes / (uint64_t)KERNELS[kernel].arrays;
    return !bytes || check_room(session, bytes, words_format(&session->words, " on M%zu", index),
                                room_on_nodes(&node));
}

static bool check_kernel(struct session *session, const work_group_list *groups, enum kernel kernel)
{
    struct words *words = &session->words;
    size_t arrays = (size_t)KERNELS[kernel].arrays;
    FOR_EACH (group, groups)
        if (!work_group_array_bytes(group, kernel))
            return error_set(&session->error,
                             "%s is too small: %s on %s needs at least %zuB, which is %d for each "
                             "array of each thread",
                             words_bytes(words, group->bytes), KERNELS[kernel].name,
                             words_plural(words, group->cpus.count, "thread"),
                             arrays * group->cpus.count * BLOCK_BYTES, BLOCK_BYTES);
    for (size_t i = 0; i < session->topology->memories.count; i++)
        if (!check_node(session, groups, kernel, i))
            return false;
    return true;
}

bool session_check_sizes(struct session *session, const work_group_list *groups)
{
    uint64_t bytes = 0;
    FOR_EACH (group, groups)
        bytes += group->bytes;
    if (!check_room(session, bytes, "", room_in_memory()))
        return false;
    FOR_EACH (trial, &session->request.trials)
        if (!check_kernel(session, groups, trial->variant.kernel))
            return false;
    return true;
}

const char *say_variant(struct words *words, struct variant variant)
{
    if (variant.kernel == KERNEL_LATENCY)
        return "one load after another";
    const char *stores = variant.nontemporal ? ", non-temporal stores" : ", plain stores";
    return words_format(words, "%s precision, %s%s", precision_name(variant.precision),
                        SETS[variant.set].title, KERNELS[variant.kernel].stores ? stores : "");
}

const char *say_threads(struct session *session, const cpu_order *cpus)
{
    struct words *words = &session->words;
    cpu_order cores = {0};
    FOR_EACH (cpu, cpus)
        if (!cpu_order_has(&cores, topology_cpu(session->topology, *cpu)->core))
            *ARRAY_ADD(&cores) = topology_cpu(session->topology, *cpu)->core;
    char *ranges = cpu_order_ranges(cpus);
    const char *shared = words_format(words, " (%s)", words_plural(words, cores.count, "core"));
    const char *said =
        words_format(words, "%s on CPU%s %s%s", words_plural(words, cpus->count, "thread"),
                     cpus->count > 1 ? "s" : "", ranges, cores.count < cpus->count ? shared : "");
    free(ranges);
    free(cores.items);
    return said;
}

const char *say_level(struct words *words, unsigned level)
{
    return level ? words_format(words, "L%u", level) : "memory";
}

const char *say_figure(struct words *words, double value)
{
    return words_format(words, "%.*f", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value);
}

double headline_of(const struct rate *rate)
{
    if (rate->variant.kernel == KERNEL_LATENCY)
        return rate->latency_s * 1e9;
    return (rate->variant.kernel == KERNEL_PEAKFLOPS ? rate->flops_per_s : rate->bytes_per_s) / 1e9;
}

const char *headline_unit(enum kernel kernel)
{
    return kernel == KERNEL_LATENCY ? "ns" : kernel == KERNEL_PEAKFLOPS ? "Gflop/s" : "GB/s";
}

json_t *json_cpus(const cpu_order *cpus)
{
    return MAP(cpu, cpus, whole(*cpu));
}

json_t *json_variant(struct variant variant)
{
    return OBJECT({"kernel", text(KERNELS[variant.kernel].name)},
                  {"precision", text(precision_name(variant.precision))},
                  {"isa", text(SETS[variant.set].name)},
                  {"nontemporal", json_boolean(variant.nontemporal)});
}

json_t *json_rate(json_t *object, const struct rate *rate)
{
    /* `real` would round a latency to whole nanoseconds. */
    return EXTEND(object, {"size_bytes", whole(rate->size_bytes)},
                  {"bytes_per_s", real(round(rate->bytes_per_s))},
                  {"flops_per_s", real(round(rate->flops_per_s))},
                  {"latency_s", isnan(rate->latency_s) ? json_null() : json_real(rate->latency_s)},
                  {"median_bytes_per_s", real(round(rate->median_bytes_per_s))},
                  {"rounds", whole(rate->rounds)}, {"passes", whole(rate->passes)},
                  {"time_s", real(rate->time_s)}, {"settled", json_boolean(rate->settled)},
                  {"verified", json_true()});
}
