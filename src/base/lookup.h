/* Pointers by key, for things that come and go. Keys are hashes, so they are taken as unique. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is empty. Its owner frees `entries`. */
struct lookup {
    struct lookup_entry {
        uint64_t key;
        void *value; /* null marks a free entry */
    } * entries;
    size_t count, capacity;
};

/* Null if there is none. */
void *lookup_get(const struct lookup *lookup, uint64_t key);

/* Adds or replaces, and with null removes. */
void lookup_set(struct lookup *lookup, uint64_t key, void *value);
