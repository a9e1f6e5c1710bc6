/* Numbers in a text column. One more than the number is written, so that no byte is 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Gives the end. The number must be below UINT64_MAX. */
static inline char *packed_put(char *at, uint64_t number)
{
    for (number++; number > 0x7f; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

/* Returns false at the end of the text. */
static inline bool packed_take(const char **at, uint64_t *number)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 64 && **at; shift += 7) {
        uint8_t byte = (uint8_t)(*at)++[0];
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *number = sum - 1;
            return true;
        }
    }
    return false;
}
