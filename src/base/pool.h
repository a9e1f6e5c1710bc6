/* Many small items of one size that come and go, and are freed together in the end. */
#pragma once

#include "base/array.h"

/* Set `size`, a multiple of 8, and zero the rest. */
struct pool {
    size_t size;
    void *spare; /* a list through the items' first words */
    ARRAY(char *) blocks;
};

void pool_grow(struct pool *pool);
void pool_free(struct pool *pool);

/* Its contents are undefined. */
static inline void *pool_take(struct pool *pool)
{
    if (!pool->spare)
        pool_grow(pool);
    void *item = pool->spare;
    __builtin_memcpy(&pool->spare, item, sizeof pool->spare);
    return item;
}

static inline void pool_give(struct pool *pool, void *item)
{
    __builtin_memcpy(item, &pool->spare, sizeof pool->spare);
    pool->spare = item;
}
