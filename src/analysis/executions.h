/* A process's usage and outlier rows, as one list on the run's time axis. */
#pragma once

#include "analysis/workings.h"

/* Executions of one fragment that lie within `when`. */
struct executions {
    const struct member_fragment *fragment;
    struct interval when;
    double count, time_s, instructions, cycles;
};

typedef ARRAY(struct executions) execution_list;

/* In the order of their ends. The caller frees `items`. */
execution_list executions_read(const struct study *study, const struct member *member);
