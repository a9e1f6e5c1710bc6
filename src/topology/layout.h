/* Which CPUs each rank of a host gets. Every host works out its own. */
#pragma once

#include "topology/topology.h"

/* With neither text, ranks take the host's cores in order. */
struct layout_request {
    const char *pin;        /* an expression for each rank, joined by `_`, or one to share out */
    const char *per_domain; /* KIND:RANKS[:THREADS] */
    size_t threads;         /* of each rank; 0 if not said */
    bool oversubscribe;     /* ranks may share CPUs where there are too few */
};

typedef ARRAY(cpu_order) layout;

/* Finds the faults that the request would have on every machine. */
bool layout_check_form(const struct layout_request *request, struct error *error);

/* How many ranks a well-formed request puts on a host; 0 if it can take any number. */
size_t layout_ranks(const struct topology *topology, const struct layout_request *request);

/* Places `ranks`, or more if the request says how many. The caller frees the layout either way. */
bool layout_make(const struct topology *topology, const struct layout_request *request,
                 size_t ranks, layout *made, struct error *error);
void layout_free(layout *made);
