/* What the writer of an export is given. */
#pragma once

#include "analysis/study.h"

struct export_order {
    struct study *study;
    const char
        *path; /* a file that does not exist yet, or an empty directory, as the format asks */
};

/* Need not clean up after a failure: the caller removes all that was written. */
typedef bool export_writer(const struct export_order *order, struct error *error);
