/* A hash map in the arena, from keys that are already well mixed. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is empty. */
struct map {
    struct map_entry {
        uint64_t key;
        void *value; /* null marks a free entry */
    } * entries;
    uint32_t count, capacity;
};

/* Folds one more word into a key. Keys stand for what they hash: at 64 bits none collide. */
static inline uint64_t map_key(uint64_t key, uint64_t more)
{
    key = (key * 0xff51afd7ed558ccdU + more) * 0x9e3779b97f4a7c15U;
    return key ^ key >> 32;
}

static inline struct map_entry *map_entry(const struct map *map, uint64_t key)
{
    uint64_t at = key;
    while (map->entries[at &= map->capacity - 1].value && map->entries[at].key != key)
        at++;
    return &map->entries[at];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? map_entry(map, key)->value : NULL;
}

/* Adds or replaces. Returns false if there is no memory. */
bool map_put(struct map *map, uint64_t key, void *value);
