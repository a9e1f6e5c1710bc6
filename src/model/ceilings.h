/* The limits of one core, from a machine file. docs/machine-file.md. What it leaves out is 0. */
#pragma once

#include "base/error.h"
#include "model/tally.h"

enum width {
    WIDTH_SCALAR,
    WIDTH_128,
    WIDTH_256,
    WIDTH_512,
    WIDTHS
};

/* The kernels of `rubato bench`. */
enum mix {
    MIX_LOAD,
    MIX_STORE,
    MIX_COPY,
    MIX_UPDATE,
    MIX_DDOT,
    MIX_DAXPY,
    MIX_STREAM,
    MIX_TRIAD,
    MIXES
};

enum {
    LEVELS = CACHES + 1
};

extern const char *const LEVEL_NAMES[LEVELS];

struct ceilings {
    char name[128], architecture[32];
    double clock_hz, integer_per_s, divides_per_s, add_latency_s, multiply_latency_s, fma_latency_s;
    struct width_ceilings {
        double flops_per_s[2]; /* double, single */
        double loads_per_s, stores_per_s;
    } widths[WIDTHS];
    struct level_ceilings {
        double size_bytes;
        double bytes_per_s[MIXES];
    } levels[LEVELS];
};

bool ceilings_read(const char *path, struct ceilings *ceilings, struct error *error);

/* That of the mix, or else of the most similar one that the file has; 0 without any. */
double ceilings_bandwidth(const struct ceilings *ceilings, unsigned level, enum mix mix);
