#include "recorder/map.h"

#include "recorder/arena.h"

static bool grow(struct map *map)
{
    struct map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    larger.entries = arena_take(larger.capacity * sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            *map_entry(&larger, map->entries[i].key) = map->entries[i];
    *map = larger;
    return true;
}

bool map_put(struct map *map, uint64_t key, void *value)
{
    if (3 * map->count >= 2 * map->capacity && !grow(map))
        return false;
    struct map_entry *entry = map_entry(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
    return true;
}
