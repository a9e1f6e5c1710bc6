#include "analysis/executions.h"

#include "base/memory.h"

#include <stdlib.h>

/* Rows of one lane that span one moment: several times what the recorder writes. */
static const double MOST_AT_ONCE = 200;

static void add(execution_list *list, const struct member *member, struct interval when,
                struct usage_row usage)
{
    size_t number;
    if (usage.count && index_find(&member->fragment_ids, usage.fragment, &number))
        *ARRAY_ADD(list) = (struct executions){&member->fragments.items[number],
                                               when,
                                               (double)usage.count,
                                               (double)usage.time_us * 1e-6,
                                               (double)usage.instructions,
                                               (double)usage.cycles};
}

static int by_end(const void *a, const void *b)
{
    return ORDER(((const struct executions *)a)->when.end,
                 ((const struct executions *)b)->when.end);
}

/* Each row is spread over the columns that it spans, so made-up ones could take for ever. */
static void drop_impossible(execution_list *list, double room_s)
{
    size_t kept = 0;
    while (kept < list->count &&
           (room_s -= list->items[kept].when.end - list->items[kept].when.start) >= 0)
        kept++;
    list->count = kept;
}

static execution_list outliers_of(const struct member *member, const struct tables *tables)
{
    execution_list list = {0};
    FOR_EACH (outlier, &tables->outlier) {
        double start = member_time(member, outlier->start_ns);
        add(&list, member, (struct interval){start, start + (double)outlier->time_us * 1e-6},
            (struct usage_row){outlier->fragment, 1, outlier->time_us, outlier->instructions,
                               outlier->cycles});
    }
    ARRAY_SORT(&list, by_end);
    return list;
}

/* Windows are in order as they are, so the few outliers are merged in. */
execution_list executions_read(const struct study *study, const struct member *member)
{
    struct stream stream;
    recording_read(study->workings->recording, BLOCK_PROCESS, member->writer, &stream);
    const struct tables *tables = &stream.tables;
    execution_list outliers = outliers_of(member, tables);
    size_t room = tables->usage.count + outliers.count, merged = 0;
    execution_list list = {memory_resize(NULL, room, sizeof *list.items), 0, room};
    const struct activity_row *activity = tables->activity.items;
    const struct usage_row *usage = tables->usage.items;
    for (size_t i = 0; i < tables->window.count; i++) {
        double start = member_time(member, stream.window_starts.items[i]);
        struct interval when = {start, start + (double)tables->window.items[i].length_us * 1e-6};
        while (merged < outliers.count && outliers.items[merged].when.end < when.end)
            *ARRAY_ADD(&list) = outliers.items[merged++];
        for (uint64_t lanes = tables->window.items[i].activities; lanes; lanes--, activity++)
            for (uint64_t left = activity->usages; left; left--)
                add(&list, member, when, *usage++);
    }
    while (merged < outliers.count)
        *ARRAY_ADD(&list) = outliers.items[merged++];
    free(outliers.items);
    stream_free(&stream);
    drop_impossible(&list, MOST_AT_ONCE * (double)member->lanes.count * (study->wall_s + 1));
    return list;
}
