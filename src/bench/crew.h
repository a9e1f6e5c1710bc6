/* Pinned threads that start each task together. The caller is member 0, and the others spin. */
#pragma once

#include "base/units.h"
#include "topology/topology.h"

struct crew;

typedef void crew_task(void *context, size_t member);

/* One member for each CPU. Null if one cannot be started or pinned. */
struct crew *crew_start(const cpu_order *cpus, struct error *error);

/* Returns when all are done, with the time from the first one's start to the last one's end. */
nanoseconds crew_run(struct crew *crew, crew_task *task, void *context);

/* Gives the caller its CPUs back. */
void crew_stop(struct crew *crew);
