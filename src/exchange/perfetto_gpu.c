#include "exchange/perfetto_gpu.h"

#include "views/gpu.h"
#include "views/json_values.h"

#include <inttypes.h>

static void print_slice(struct words *words, const struct gpu_stretch *stretch,
                        const struct perfetto_rows *rows, uint64_t tid)
{
    const struct gpu_work *work = &words->study->gpus.works.items[stretch->work];
    json_t *arguments = OBJECT({"site", text(words_launch(words, work))});
    if (work->grid[0])
        EXTEND(arguments, {"shape", text(words_shape(words, work))});
    if (stretch->bytes)
        EXTEND(arguments, {"bytes", whole(stretch->bytes)});
    if (stretch->count > 1)
        EXTEND(arguments, {"count", whole(stretch->count)});
    rows->print(rows->context,
                OBJECT({"ph", text("X")}, {"name", text(work->name)},
                       {"cat", text(gpu_work_kind_name(work->kind))},
                       {"ts", real(stretch->when.start * 1e6)},
                       {"dur", real(stretch->time_s * 1e6)}, {"pid", whole(rows->pid)},
                       {"tid", whole(tid)}, {"args", arguments}));
}

void perfetto_gpu_print(const struct export_order *order, size_t gpu, struct perfetto_rows *rows)
{
    struct gpu_history history = gpu_history_read(order->study, gpu);
    struct index streams = {0};
    FOR_EACH (stretch, &history.stretches) {
        double start_ns = stretch->when.start * 1e9;
        if (stretch->untimed || start_ns < (double)order->filter.start_ns ||
            start_ns > (double)order->filter.end_ns)
            continue;
        struct words words = {order->study};
        size_t known = streams.count, row = index_add(&streams, (uint64_t)stretch->stream);
        if (row == known) {
            const char *name = words_format(
                &words, "%s, stream %" PRId64,
                words_gpu(&words, &order->study->gpus.devices.items[gpu]), stretch->stream);
            rows->print(rows->context,
                        OBJECT({"ph", text("M")}, {"name", text("thread_name")},
                               {"pid", whole(rows->pid)}, {"tid", whole(rows->next_tid + row)},
                               {"args", OBJECT({"name", text(name)})}));
        }
        print_slice(&words, stretch, rows, rows->next_tid + row);
        words_free(&words);
    }
    rows->next_tid += streams.count;
    index_free(&streams);
    gpu_history_free(&history);
}
