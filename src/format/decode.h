/* Turns the bytes of a block's tables back into rows. */
#pragma once

#include "format/tables.h"

/*
 * Appends the rows, whose texts point into `bytes`. Tables and columns that this version does not
 * know are passed over. Returns false, with `tables` as they were, if the bytes are malformed or
 * windows, activities and usages do not add up.
 */
bool tables_decode(const uint8_t *bytes, size_t size, struct tables *tables);

void tables_free(struct tables *tables);
