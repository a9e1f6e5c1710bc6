/* GPUs, their kernels and copies, and why one was slow: as text and as JSON. */
#pragma once

#include "views/explanation.h"
#include "views/sheet.h"

#include <jansson.h>

struct explanation explain_gpu(struct words *words, const struct finding *finding);

/* "GPU 3", by nvidia-smi's number where that is known. */
const char *words_gpu(struct words *words, const struct gpu *gpu);

/* "<<<(64,2), 256>>>" for a kernel; null for what has no shape. */
const char *words_shape(struct words *words, const struct gpu_work *work);

/* Where it was launched. */
const char *words_launch(struct words *words, const struct gpu_work *work);

/* Prints nothing if the study has none. */
void gpus_print(const struct sheet *sheet);

/* Null for a run without `--gpu`, and for a finding of another cause. */
json_t *json_gpus(struct words *words, size_t most_works);
json_t *json_gpu_evidence(const struct study *study, const struct finding *finding);
