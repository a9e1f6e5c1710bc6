#include "base/index.h"

#include "base/memory.h"

#include <stdlib.h>

/* 2^64 over the golden ratio: multiplying by it spreads each bit over those above. */
static const uint64_t GOLDEN = 0x9e3779b97f4a7c15U;

struct index_slot {
    uint64_t key;
    size_t successor; /* the number plus one; 0 marks a free slot */
};

/*
 * Keys come from recordings. The table's address, which differs from run to run, seeds the hash,
 * so that no file can hold keys that all collide. Numbers do not depend on it.
 */
static struct index_slot *slot_of(const struct index *index, uint64_t key)
{
    size_t mask = index->capacity - 1;
    uint64_t mixed = (key ^ (uintptr_t)index->slots * GOLDEN) * GOLDEN;
    mixed = (mixed ^ mixed >> 32) * GOLDEN;
    size_t at = (size_t)((mixed ^ mixed >> 29) * GOLDEN >> 32) & mask;
    while (index->slots[at].successor && index->slots[at].key != key)
        at = (at + 1) & mask;
    return &index->slots[at];
}

static void grow(struct index *index)
{
    struct index old = *index;
    index->capacity = old.capacity ? 2 * old.capacity : 16;
    index->slots = memory_zeroed(index->capacity, sizeof *index->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].successor)
            *slot_of(index, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

size_t index_add(struct index *index, uint64_t key)
{
    if (2 * index->count >= index->capacity)
        grow(index);
    struct index_slot *slot = slot_of(index, key);
    if (!slot->successor)
        *slot = (struct index_slot){key, ++index->count};
    return slot->successor - 1;
}

bool index_find(const struct index *index, uint64_t key, size_t *number)
{
    size_t successor = index->count ? slot_of(index, key)->successor : 0;
    if (successor)
        *number = successor - 1;
    return successor != 0;
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}
