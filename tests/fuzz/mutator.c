/*
 * Changed bytes alone would only fail a checksum. So most mutations change one block's rows, bytes
 * or header and then seal it again; the rest damage the file as a disk would.
 */
#include "by_hand.h"

#include "base/memory.h"
#include "check.h"
#include "format/decode.h"
#include "format/schema.h"

#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

enum {
    LONGEST_TEXT = 300,
    MOST_STEPS = 4,
    MOST_COPIES = 40
};

struct mutation {
    uint64_t seed;
    struct block block;
    char texts[MOST_STEPS][LONGEST_TEXT + 1];
};

static uint64_t below(struct mutation *mutation, uint64_t limit)
{
    return random_below(&mutation->seed, limit);
}

/* Near the old number, so that the recording stays plausible, or at the edge of some type. */
static uint64_t other_number(struct mutation *mutation, uint64_t number)
{
    uint64_t power = UINT64_C(1) << below(mutation, 64);
    uint64_t choices[] = {0,
                          below(mutation, 16),
                          number + 1,
                          number - 1,
                          number * (2 + below(mutation, 30)),
                          number / (2 + below(mutation, 30)),
                          number + power,
                          number - power,
                          power,
                          power - 1,
                          UINT64_MAX - below(mutation, 2)};
    return choices[below(mutation, COUNT_OF(choices))];
}

static const char *other_text(const char *text, char *room)
{
    size_t length = strnlen(text, LONGEST_TEXT);
    memcpy(room, text, length);
    room[LLVMFuzzerMutate((uint8_t *)room, length, LONGEST_TEXT)] = '\0';
    return room;
}

/* Copies a row or starts an empty table, and returns the new row. */
static union value *add_row(struct rows *rows, const struct schema *schema, size_t model)
{
    size_t size = schema->columns * sizeof(union value);
    rows->items = array_grow(rows->items, rows->count, &rows->capacity, size);
    union value *values = rows->items, *row = values + rows->count * schema->columns;
    for (size_t column = 0; column < schema->columns; column++)
        if (rows->count)
            row[column] = values[model * schema->columns + column];
        else if (schema->types[column] == 't')
            row[column].text = "";
    rows->count++;
    return row;
}

static void change_table(struct mutation *mutation, struct tables *tables, char *room)
{
    const struct schema *schema = &SCHEMAS[below(mutation, COUNT_OF(SCHEMAS))];
    struct rows *rows = (void *)((char *)tables + schema->offset);
    if (!rows->count)
        add_row(rows, schema, 0);
    size_t first = below(mutation, rows->count), end = first + 1;
    size_t column = below(mutation, schema->columns);
    uint64_t way = below(mutation, 8);
    if (way == 0) {
        rows->count = first;
        return;
    }
    if (way == 1) {
        for (uint64_t copy = 1 + below(mutation, MOST_COPIES); copy; copy--)
            add_row(rows, schema, first)[column].number += schema->types[column] == 'n' ? copy : 0;
        return;
    }
    if (way < 5) /* a disturbance lasts for many rows */
        end += below(mutation, rows->count - first);
    union value *values = (union value *)rows->items + column;
    union value value = values[first * schema->columns];
    if (schema->types[column] == 't')
        value.text = other_text(value.text, room);
    else
        value.number = other_number(mutation, value.number);
    for (size_t row = first; row < end; row++)
        values[row * schema->columns] = value;
}

/* Returns the size of the new block, or 0. */
static size_t change_rows(struct mutation *mutation, const uint8_t *old, uint8_t *new, size_t room)
{
    struct tables tables = {0};
    size_t size = 0;
    if (tables_decode(old + BLOCK_HEADER_SIZE, mutation->block.size, ALL_TABLES, &tables)) {
        for (uint64_t step = 1 + below(mutation, MOST_STEPS); step--;)
            change_table(mutation, &tables, mutation->texts[step]);
        size = block_encode(&mutation->block, &tables, new, room);
    }
    tables_free(&tables);
    return size;
}

static void change_header(struct mutation *mutation)
{
    struct block *block = &mutation->block;
    uint64_t fields[] = {block->version, block->kind,     block->sequence,
                         block->writer,  block->start_ns, block->end_ns};
    uint64_t *field = &fields[below(mutation, COUNT_OF(fields))];
    *field = other_number(mutation, *field);
    *block =
        (struct block){(uint16_t)fields[0], (uint16_t)fields[1], block->size, (uint32_t)fields[2],
                       fields[3],           fields[4],           fields[5]};
}

/* Writes what takes the place of the block at `old`, and returns its size. */
static size_t change_block(struct mutation *mutation, const uint8_t *old, uint8_t *new, size_t room)
{
    struct block *block = &mutation->block;
    size_t size = BLOCK_HEADER_SIZE + block->size, kept = 0;
    uint64_t way = below(mutation, 16);
    if (way == 0)
        return 0;
    size_t changed = way > 5 ? change_rows(mutation, old, new, room) : 0;
    if (changed)
        return changed;
    if (way == 1 && 2 * size <= room) { /* another process, with the same rows */
        memcpy(new, old, size);
        kept = size;
        block->writer = other_number(mutation, block->writer);
    }
    memcpy(new + kept, old, size);
    if (way == 2 || way == 3)
        change_header(mutation);
    else if (!kept && room > BLOCK_HEADER_SIZE)
        block->size = (uint32_t)LLVMFuzzerMutate(new + BLOCK_HEADER_SIZE, block->size,
                                                 room - BLOCK_HEADER_SIZE);
    by_hand_header(new + kept, block);
    return kept + BLOCK_HEADER_SIZE + block->size;
}

/* Chooses evenly among the sound blocks. Returns null if there is none. */
static uint8_t *choose_block(struct mutation *mutation, uint8_t *bytes, size_t size)
{
    uint8_t *chosen = NULL;
    struct block block;
    for (size_t at = 0, seen = 0; at < size; at++) {
        if (!block_check(bytes + at, size - at, &block))
            continue;
        if (below(mutation, ++seen) == 0) {
            chosen = bytes + at;
            mutation->block = block;
        }
        at += BLOCK_HEADER_SIZE + block.size - 1;
    }
    return chosen;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    struct mutation mutation = {seed};
    uint8_t *old = choose_block(&mutation, bytes, size);
    if (!old || size > capacity || below(&mutation, 20) == 0)
        return LLVMFuzzerMutate(bytes, size, capacity);

    size_t old_size = BLOCK_HEADER_SIZE + mutation.block.size;
    size_t room = capacity - size + old_size;
    uint8_t *new = memory_resize(NULL, room, 1);
    size_t new_size = change_block(&mutation, old, new, room);
    memmove(old + new_size, old + old_size, size - (size_t)(old - bytes) - old_size);
    memcpy(old, new, new_size);
    free(new);
    return greater(1, size - old_size + new_size);
}
