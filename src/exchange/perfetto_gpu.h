/* The slices of a traced run's GPUs in a Perfetto file: a row for each stream. */
#pragma once

#include "views/export.h"

#include <jansson.h>

struct perfetto_rows {
    uint64_t pid, next_tid;
    void (*print)(void *context, json_t *record); /* takes over the record */
    void *context;
};

void perfetto_gpu_print(const struct export_order *order, size_t gpu, struct perfetto_rows *rows);
