/* The CSV file of an external meter, as docs/energy.md describes it. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct meter_log_request {
    const char *path;
    const char *column;  /* the start of its heading, or null if there is only one */
    double start_unix_s; /* of the run, which settles dates that could be read two ways */
};

struct meter_log_point {
    double time_s;   /* from the start of the run */
    double energy_j; /* since the point before */
};

struct meter_log {
    char name[64];
    ARRAY(struct meter_log_point) points; /* at least two, in order; the caller frees `items` */
};

bool meter_log_read(const struct meter_log_request *request, struct meter_log *log,
                    struct error *error);
