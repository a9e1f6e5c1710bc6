#include "base/pool.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    BLOCK_ITEMS = 256
};

void pool_grow(struct pool *pool)
{
    char *block = *ARRAY_ADD(&pool->blocks) = memory_resize(NULL, BLOCK_ITEMS, pool->size);
    for (size_t i = BLOCK_ITEMS; i--;)
        pool_give(pool, block + i * pool->size);
}

void pool_free(struct pool *pool)
{
    FOR_EACH (block, &pool->blocks)
        free(*block);
    free(pool->blocks.items);
    *pool = (struct pool){pool->size};
}
