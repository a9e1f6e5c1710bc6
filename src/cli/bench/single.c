/* One measurement: a kernel on its work groups. */
#include "base/memory.h"
#include "bench/room.h"
#include "cli/bench/session.h"

/* With the median this far below the best, the best is more than a program can count on. */
static const double UNSTEADY = 0.8;

static uint64_t group_bytes(const struct work_group *group, enum kernel kernel)
{
    return work_group_array_bytes(group, kernel) * group->cpus.count *
           (uint64_t)KERNELS[kernel].arrays;
}

/* "M0" or "M0+M1"; null if unknown. */
static const char *say_nodes(struct session *session, const node_set *nodes)
{
    const char *said = NULL;
    for (size_t i = 0; i < session->topology->memories.count; i++)
        if (CPU_ISSET(session->topology->memories.items[i].number, nodes))
            said = words_format(&session->words, "%s%sM%zu", said ? said : "", said ? "+" : "", i);
    return said;
}

static json_t *json_group(struct session *session, const struct work_group *group,
                          enum kernel kernel, const struct residence *found)
{
    json_t *arrays = json_array();
    for (int i = 0; i < KERNELS[kernel].arrays; i++)
        json_array_append_new(arrays, text(say_nodes(session, &found->arrays[i])));
    return OBJECT({"cpus", json_cpus(&group->cpus)},
                  {"size_bytes", whole(group_bytes(group, kernel))}, {"arrays_on", arrays});
}

static void print_group(struct session *session, const struct work_group *group, enum kernel kernel,
                        const struct residence *found)
{
    struct words *words = &session->words;
    uint64_t bytes = group_bytes(group, kernel);
    unsigned level = room_level(session->topology, &group->cpus, bytes);
    printf("%s   %s in %s", say_threads(session, &group->cpus), words_bytes(words, bytes),
           say_level(words, level));
    for (int i = 0; session->topology->memories.count > 1 && i < KERNELS[kernel].arrays; i++) {
        const char *nodes = say_nodes(session, &found->arrays[i]);
        printf("%s%c on %s", i ? ", " : "   ", 'a' + i, nodes ? nodes : "an unknown node");
    }
    putchar('\n');
}

static void print_rate(struct session *session, const struct rate *rate)
{
    struct words *words = &session->words;
    enum kernel kernel = rate->variant.kernel;
    printf("\n%s %s", say_figure(words, headline_of(rate)), headline_unit(kernel));
    if (kernel == KERNEL_PEAKFLOPS)
        printf("   %s GB/s", say_figure(words, rate->bytes_per_s / 1e9));
    else if (KERNELS[kernel].flops)
        printf("   %s Gflop/s", say_figure(words, rate->flops_per_s / 1e9));

    double steadiness = rate->median_bytes_per_s / rate->bytes_per_s;
    double median = headline_of(rate) * (kernel == KERNEL_LATENCY ? 1 / steadiness : steadiness);
    if (rate->rounds > 1)
        printf("\n\nThe best of %s in %s; the median is %s %s.",
               words_plural(words, rate->rounds, "round"), words_duration(words, rate->time_s),
               say_figure(words, median), headline_unit(kernel));
    else
        printf("\n\nOver %s pass%s in %s.", words_count(words, rate->passes),
               rate->passes > 1 ? "es" : "", words_duration(words, rate->time_s));
    puts(" The results are verified.");
    if (rate->rounds > 1 && (!rate->settled || steadiness < UNSTEADY))
        puts("The rate is unsteady, as when other work shares the node. -s measures for longer.");
}

bool single_run(struct session *session)
{
    const work_group_list *groups = &session->groups;
    struct residence *found = memory_zeroed(groups->count, sizeof *found);
    enum kernel kernel = session->request.trials.items[0].variant.kernel;
    struct rate rate;
    bool done = measure(&session->request.trials.items[0], groups, &rate, found, &session->error);
    if (done && session->request.json) {
        size_t threads = 0;
        FOR_EACH (group, groups)
            threads += group->cpus.count;
        json_t *list =
            MAP(group, groups, json_group(session, group, kernel, &found[group - groups->items]));
        json_print(EXTEND(json_rate(json_variant(rate.variant), &rate), {"threads", whole(threads)},
                          {"groups", list}),
                   stdout);
    } else if (done) {
        printf("%s: %s   %s\n", KERNELS[kernel].name, KERNELS[kernel].formula,
               say_variant(&session->words, rate.variant));
        FOR_EACH (group, groups)
            print_group(session, group, kernel, &found[group - groups->items]);
        print_rate(session, &rate);
    }
    free(found);
    return done;
}
