/* Sums by item and rank, to tell which rank an item is mostly due to. Zeroed, it is empty. */
#pragma once

#include "base/array.h"
#include "base/index.h"

#include <stdlib.h>

struct rank_sums {
    struct index keys;
    ARRAY(double) sums;
};

/* Returns the new sum. */
static inline double rank_sums_add(struct rank_sums *sums, size_t item, size_t rank, double amount)
{
    size_t number = index_add(&sums->keys, (uint64_t)item << 32 | rank);
    return *(number < sums->sums.count ? &sums->sums.items[number] : ARRAY_ADD(&sums->sums)) +=
           amount;
}

static inline void rank_sums_free(struct rank_sums *sums)
{
    index_free(&sums->keys);
    free(sums->sums.items);
}
