/* Sorts more records than fit in memory. Those with equal keys stay in the order they came in. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct sorter;

enum {
    SORTER_MEMORY = 64 << 20 /* a good value for `memory` */
};

/*
 * A record is `size` bytes, a multiple of 8, and starts with its uint64_t key. What does not fit in
 * about `memory` bytes goes to a nameless file in the directory of `beside`, since /tmp may be
 * small.
 */
struct sorter *sorter_open(size_t size, size_t memory, const char *beside);

/* Room for one more record, to be filled before the next call. */
void *sorter_add(struct sorter *sorter);

/* The next record, or null at the end or on failure. It lasts until the next call. */
const void *sorter_next(struct sorter *sorter);

/* Returns false if its file failed, and records were lost. */
bool sorter_close(struct sorter *sorter, struct error *error);
