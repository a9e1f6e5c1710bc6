/* What the command line of `rubato bench` asks for. */
#pragma once

#include "bench/measure.h"

enum mode {
    MODE_ONE,
    MODE_LIST,
    MODE_SWEEP,
    MODE_MATRIX,
    MODE_MACHINE,
};

struct request {
    enum mode mode;
    bool json;
    ARRAY(struct trial) trials; /* one, except in a sweep */
    ARRAY(const char *) groups;
    const char *cpus;    /* a pin expression, or null */
    uint64_t size_bytes; /* 0 if not given */
    const char *path;    /* of the plot or the machine description, or null */
};

/* Exits on --help, on wrong usage, and if this processor cannot run what is asked. */
struct request request_parse(int argc, char **argv);
void request_free(struct request *request);
