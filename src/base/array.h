/* Growing arrays of any type. A zeroed array is empty; its owner frees `items`. */
#pragma once

#include <stddef.h>

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#define ARRAY(type)          \
    struct {                 \
        typeof(type) *items; \
        size_t count;        \
        size_t capacity;     \
    }

/* Appends a zeroed item and gives its address, which holds until the next append. */
#define ARRAY_ADD(array)                                                                         \
    ((array)->items =                                                                            \
         array_grow((array)->items, (array)->count, &(array)->capacity, sizeof *(array)->items), \
     &(array)->items[(array)->count++])

/* Gives back the room that no item uses. The items may move. */
#define ARRAY_TRIM(array) \
    ((array)->items =     \
         array_trim((array)->items, (array)->count, &(array)->capacity, sizeof *(array)->items))

#define ARRAY_SORT(array, compare) \
    array_sort((array)->items, (array)->count, sizeof *(array)->items, compare)

#define FOR_EACH(item, array)                              \
    for (typeof(*(array)->items) *(item) = (array)->items; \
         (item) && (item) < (array)->items + (array)->count; (item)++)

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

__attribute__((returns_nonnull)) void *array_enlarge(void *items, size_t *capacity, size_t size);

/* Inline, so that the zeroing of an item that is then assigned costs nothing. */
static inline void *array_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count == *capacity)
        items = array_enlarge(items, capacity, size);
    __builtin_memset((char *)items + count * size, 0, size);
    return items;
}

void *array_trim(void *items, size_t count, size_t *capacity, size_t size);
void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
