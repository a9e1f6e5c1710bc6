/* The memory of one thread's arrays. */
#pragma once

#include "bench/work_group.h"

struct workspace {
    struct arrays arrays;
    void *mapping;
    size_t mapping_bytes;
};

/* Touches no page, so that an array that is not placed lies near the thread that fills it. */
bool workspace_open(struct workspace *workspace, const struct work_group *group, enum kernel kernel,
                    bool small_pages, struct error *error);

/* Adds the NUMA nodes on which a sample of an array's pages lies, if the kernel tells. */
void workspace_locate(const struct workspace *workspace, int array, node_set *nodes);

/* Does nothing to a zeroed one. */
void workspace_close(struct workspace *workspace);
