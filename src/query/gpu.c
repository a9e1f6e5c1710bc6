/* The tables of `run --gpu`. */
#include "query/table.h"

#include <math.h>

#define GPU_COLUMNS                                                        \
    RANK_COLUMN, WORLD_COLUMN,                                             \
    {                                                                      \
        "device", COLUMN_INTEGER, "CUDA's number for the GPU in that rank" \
    }

static const struct column DEVICE_COLUMNS[] = {
    GPU_COLUMNS,
    {"host_index", COLUMN_INTEGER, "nvidia-smi's number for it"},
    {"name", COLUMN_TEXT, "its model"},
    {"uuid", COLUMN_TEXT, "as nvidia-smi gives it"},
    {"kernels", COLUMN_INTEGER, "that it ran"},
    {"copies", COLUMN_INTEGER, "and fills"},
    {"busy_s", COLUMN_REAL, "in those, apart from collectives"},
    {"collective_s", COLUMN_REAL, "in NCCL's kernels"},
    {"speed", COLUMN_REAL, "quiet time over actual time"},
    {"power_w", COLUMN_REAL, "the mean over the run"},
    {0},
};

static const struct column WORK_COLUMNS[] = {
    GPU_COLUMNS,
    {"stream", COLUMN_INTEGER, "NULL for several"},
    {"kind", COLUMN_TEXT, "kernel, collective, copy or fill"},
    {"name", COLUMN_TEXT, "of the kernel, or the copy's direction"},
    {"blocks", COLUMN_INTEGER, "in a kernel's grid"},
    {"threads", COLUMN_INTEGER, "in each of those"},
    {"site", COLUMN_INTEGER, "where it was launched, as in sites"},
    {"start_s", COLUMN_REAL, "of the first execution"},
    {"end_s", COLUMN_REAL, "of the last"},
    {"count", COLUMN_INTEGER, "of executions; 1 in a traced run"},
    {"time_s", COLUMN_REAL, "that they took together"},
    {"delay_s", COLUMN_REAL, "for which they were launched and the GPU ran nothing of this rank's"},
    {"bytes", COLUMN_INTEGER, "copied or filled"},
    {0},
};

static const struct column READING_COLUMNS[] = {
    GPU_COLUMNS,
    {"time_s", COLUMN_REAL, "of the reading"},
    {"clock_hz", COLUMN_REAL, "of the multiprocessors"},
    {"limits", COLUMN_INTEGER, "NVML's bits for what held the clock down"},
    {"temperature_c", COLUMN_INTEGER, "of the chip"},
    {"link_generation", COLUMN_INTEGER, "of PCIe"},
    {"link_lanes", COLUMN_INTEGER, "in use"},
    {0},
};

#define GPU_CELLS(study, gpu)                         \
    (double)(study)->ranks.items[(gpu)->rank].number, \
        (double)(study)->ranks.items[(gpu)->rank].world, (double)(gpu)->ordinal

static double known(uint64_t value)
{
    return cell_if(value, (double)value);
}

static void fill_devices(struct relation *relation, struct rows *rows)
{
    const struct study *study = relation->subject->study;
    FOR_EACH (gpu, &study->gpus.devices)
        if (gpu_was_used(gpu))
            ROWS_ADD(rows, GPU_CELLS(study, gpu), known(gpu->index) - 1,
                     cell_text(relation, gpu->name), cell_text(relation, gpu->uuid),
                     (double)gpu->kernels, (double)gpu->copies, cell_rounded(gpu->busy_s),
                     cell_rounded(gpu->collective_s), cell_rounded(gpu->speed),
                     cell_rounded(gpu->power_w));
}

static void add_stretch(struct relation *relation, const struct gpu_stretch *stretch,
                        struct rows *rows)
{
    const struct study *study = relation->subject->study;
    const struct gpu_work *work = &study->gpus.works.items[stretch->work];
    ROWS_ADD(rows, GPU_CELLS(study, &study->gpus.devices.items[stretch->gpu]),
             cell_if(stretch->stream >= 0, (double)stretch->stream),
             cell_text(relation, gpu_work_kind_name(work->kind)), cell_text(relation, work->name),
             known(work->grid[0] * work->grid[1] * work->grid[2]),
             known(work->block[0] * work->block[1] * work->block[2]), known(work->site) - 1,
             cell_rounded(stretch->when.start), cell_rounded(stretch->when.end),
             (double)stretch->count,
             cell_if(stretch->untimed < stretch->count, cell_rounded(stretch->time_s)),
             cell_rounded(stretch->delay_s), known(stretch->bytes));
}

static void add_reading(const struct study *study, const struct gpu_reading *reading,
                        struct rows *rows)
{
    const struct gpu_reading_row *row = &reading->row;
    ROWS_ADD(rows, GPU_CELLS(study, &study->gpus.devices.items[reading->gpu]),
             cell_rounded(reading->when.end), known(row->clock_mhz) * 1e6, (double)row->limits,
             known(row->celsius), known(row->link_generation), known(row->link_lanes));
}

static void fill_history(struct relation *relation, struct rows *rows)
{
    struct study *study = relation->subject->study;
    for (size_t gpu = 0; gpu < study->gpus.devices.count; gpu++) {
        struct gpu_history history = gpu_history_read(study, gpu);
        if (relation->table == &gpu_work_table)
            FOR_EACH (stretch, &history.stretches)
                add_stretch(relation, stretch, rows);
        else
            FOR_EACH (reading, &history.readings)
                add_reading(study, reading, rows);
        gpu_history_free(&history);
    }
}

const struct table gpus_table = {"gpus", "Each GPU of `run --gpu`, by rank", DEVICE_COLUMNS,
                                 NEEDS_ANALYSIS, fill_devices};
const struct table gpu_work_table = {"gpu_work", "Their kernels and copies, over time",
                                     WORK_COLUMNS, NEEDS_ANALYSIS, fill_history};
const struct table gpu_readings_table = {"gpu_readings",
                                         "Their clocks, limits and links, over time",
                                         READING_COLUMNS, NEEDS_ANALYSIS, fill_history};
