/*
 * Where a recording goes when nobody named it: the working directory, or a site's store, which
 * has a private directory for each user. Nothing here allocates.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* The variable that holds the id of the batch job we are in, or null. */
const char *store_job_variable(void);

/*
 * Writes STORE/USER/JOB-RUN.rubato if `store` is not null, and else NAME-RUN.rubato. NAME also
 * stands in for JOB outside a batch job.
 */
void store_path(const char *store, const char *name, uint64_t run, char *path, size_t capacity);

/* Makes STORE/USER for such a path. Refuses one that someone else owns or can write to. */
bool store_enter(const char *path, struct error *error);
