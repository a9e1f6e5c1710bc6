/* Turns the bytes of a block's tables back into rows. */
#pragma once

#include "format/tables.h"

/*
 * Appends the rows, whose texts point into `bytes`. Tables and columns that this version does not
 * know are passed over. Returns false, with `tables` as they were, if the bytes are malformed or
 * windows, activities and usages do not add up.
 */
bool tables_decode(const uint8_t *bytes, size_t size, struct tables *tables);

enum decoding {
    DECODED,
    MALFORMED,
    TOO_LARGE,
};

/* The same, but takes the rows' memory out of `*room` bytes, and stops before it runs out. */
enum decoding tables_decode_within(const uint8_t *bytes, size_t size, struct tables *tables,
                                   uint64_t *room);

/* Removes the rows and keeps their memory. */
void tables_clear(struct tables *tables);
void tables_free(struct tables *tables);

/* `tables_decode` without the tables that the extent leaves out. */
bool tables_decode_part(const uint8_t *bytes, size_t size, enum extent extent,
                        struct tables *tables);
