/* Numbers distinct keys 0, 1, 2... in order of arrival, to find their items in an array. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed index is empty. */
struct index {
    struct index_slot *slots;
    size_t count;
    size_t capacity;
};

/* The key's number. It equals the earlier `count` if the key is new. */
size_t index_add(struct index *index, uint64_t key);
bool index_find(const struct index *index, uint64_t key, size_t *number);
void index_free(struct index *index);
