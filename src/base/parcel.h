/* Bytes that one task of a team packs and another unpacks. All tasks are the same program. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A zeroed parcel is empty. */
struct parcel {
    uint8_t *bytes;
    size_t size, capacity;
    size_t taken;
};

/* Makes room at the end, for the caller to fill before the parcel grows again. */
void *parcel_extend(struct parcel *parcel, size_t size);
void parcel_put(struct parcel *parcel, const void *bytes, size_t size);
void parcel_put_number(struct parcel *parcel, uint64_t number);
void parcel_put_text(struct parcel *parcel, const char *text); /* which may be null */

/* These take what was put, in the same order. To take more than that aborts. */
void parcel_take(struct parcel *parcel, void *bytes, size_t size);
uint64_t parcel_take_number(struct parcel *parcel);
const char *parcel_take_text(struct parcel *parcel); /* lasts as long as the parcel */

#define PARCEL_PUT(parcel, value) parcel_put(parcel, &(value), sizeof(value))
#define PARCEL_TAKE(parcel, value) parcel_take(parcel, &(value), sizeof(value))

/* A parcel within a parcel. The one taken is the caller's to free. */
void parcel_put_parcel(struct parcel *parcel, const struct parcel *inner);
struct parcel parcel_take_parcel(struct parcel *parcel);

/* An ARRAY of items that hold no pointers. Taking appends them. */
#define PARCEL_PUT_ARRAY(parcel, array)         \
    (parcel_put_number(parcel, (array)->count), \
     parcel_put(parcel, (array)->items, (array)->count * sizeof *(array)->items))
#define PARCEL_TAKE_ARRAY(parcel, array)                              \
    for (uint64_t left_ = parcel_take_number(parcel); left_; left_--) \
    parcel_take(parcel, ARRAY_ADD(array), sizeof *(array)->items)

/* Leaves it empty. */
void parcel_free(struct parcel *parcel);
