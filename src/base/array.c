#include "base/array.h"

#include "base/memory.h"

#include <stdlib.h>

void *array_enlarge(void *items, size_t *capacity, size_t size)
{
    *capacity = *capacity ? 2 * *capacity : 4;
    return memory_resize(items, *capacity, size);
}

void *array_trim(void *items, size_t count, size_t *capacity, size_t size)
{
    return count ? memory_resize(items, *capacity = count, size) : items;
}

void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
