#include "base/parcel.h"

#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A parcel may hold hundreds of megabytes, and faulting those in page by page outlasts the copy. */
static void prefer_huge_pages(const struct parcel *parcel)
{
    const uintptr_t huge = 2 << 20;
    uintptr_t first = ((uintptr_t)parcel->bytes + huge - 1) / huge * huge;
    uintptr_t end = ((uintptr_t)parcel->bytes + parcel->capacity) / huge * huge;
    if (first < end)
        madvise((void *)first, end - first, MADV_HUGEPAGE);
}

void *parcel_extend(struct parcel *parcel, size_t size)
{
    if (!parcel->bytes || size > parcel->capacity - parcel->size) {
        parcel->capacity = greater(parcel->size + size, 2 * parcel->capacity);
        parcel->bytes = memory_resize(parcel->bytes, parcel->capacity, 1);
        prefer_huge_pages(parcel);
    }
    parcel->size += size;
    return parcel->bytes + parcel->size - size;
}

void parcel_put(struct parcel *parcel, const void *bytes, size_t size)
{
    if (size)
        memcpy(parcel_extend(parcel, size), bytes, size);
}

void parcel_put_number(struct parcel *parcel, uint64_t number)
{
    PARCEL_PUT(parcel, number);
}

void parcel_put_text(struct parcel *parcel, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    parcel_put_number(parcel, size);
    parcel_put(parcel, text, size);
}

static const void *pass(struct parcel *parcel, size_t size)
{
    if (size > parcel->size - parcel->taken)
        abort();
    parcel->taken += size;
    return parcel->bytes + parcel->taken - size;
}

void parcel_take(struct parcel *parcel, void *bytes, size_t size)
{
    if (size)
        memcpy(bytes, pass(parcel, size), size);
}

uint64_t parcel_take_number(struct parcel *parcel)
{
    uint64_t number;
    PARCEL_TAKE(parcel, number);
    return number;
}

const char *parcel_take_text(struct parcel *parcel)
{
    size_t size = parcel_take_number(parcel);
    return size ? pass(parcel, size) : NULL;
}

void parcel_put_parcel(struct parcel *parcel, const struct parcel *inner)
{
    parcel_put_number(parcel, inner->size);
    parcel_put(parcel, inner->bytes, inner->size);
}

struct parcel parcel_take_parcel(struct parcel *parcel)
{
    struct parcel inner = {0};
    size_t size = parcel_take_number(parcel);
    parcel_put(&inner, pass(parcel, size), size);
    return inner;
}

void parcel_free(struct parcel *parcel)
{
    free(parcel->bytes);
    *parcel = (struct parcel){0};
}
