#include "format/decode.h"

#include "format/schema.h"

#include <stdlib.h>
#include <string.h>

struct input {
    const uint8_t *at, *end;
    bool malformed;
    uint64_t room; /* bytes left for rows */
    bool too_large;
    enum extent extent;
};

static inline uint64_t take_number(struct input *input)
{
    if (input->at < input->end && *input->at < 0x80)
        return *input->at++;
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && input->at < input->end; shift += 7) {
        uint8_t byte = *input->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return number;
    }
    input->malformed = true;
    return 0;
}

static const char *take_text(struct input *input)
{
    const char *text = (const char *)input->at;
    const uint8_t *end = memchr(input->at, 0, (size_t)(input->end - input->at));
    if (!end) {
        input->malformed = true;
        return "";
    }
    input->at = end + 1;
    return text;
}

static struct rows *rows_of(struct tables *tables, const struct schema *schema)
{
    return (void *)((char *)tables + schema->offset);
}

static const struct schema *schema_numbered(uint64_t number)
{
    for (size_t i = 0; i < COUNT_OF(SCHEMAS); i++)
        if (SCHEMAS[i].number == number)
            return &SCHEMAS[i];
    return NULL;
}

static union value *add_row(struct rows *rows, const union value *blank, size_t size)
{
    if (rows->count == rows->capacity)
        rows->items = array_grow(rows->items, rows->count, &rows->capacity, size);
    return memcpy((char *)rows->items + rows->count++ * size, blank, size);
}

static bool is_wanted(const struct input *input, const struct schema *schema)
{
    if (schema->offset == offsetof(struct tables, usage))
        return input->extent == EXTENT_ALL;
    bool is_bulk = schema->offset == offsetof(struct tables, window) ||
                   schema->offset == offsetof(struct tables, activity);
    return !is_bulk || input->extent != EXTENT_NO_WINDOWS;
}

/* Each number ends in a byte whose top bit is clear, and those can be counted eight at a time. */
static void skip_numbers(struct input *input, uint64_t count)
{
    for (uint64_t word; count > sizeof word && (size_t)(input->end - input->at) >= sizeof word;
         input->at += sizeof word) {
        memcpy(&word, input->at, sizeof word);
        count -= (~word >> 7 & 0x0101010101010101U) * 0x0101010101010101U >> 56;
    }
    for (; count && input->at < input->end; input->at++)
        count -= *input->at < 0x80;
    input->malformed |= count > 0;
}

static void take_table(struct input *input, struct tables *tables)
{
    const struct schema *schema = schema_numbered(take_number(input));
    uint64_t present = take_number(input);
    uint64_t texts = take_number(input);
    uint64_t count = take_number(input);
    input->malformed |= !present || count > (size_t)(input->end - input->at);
    size_t size = schema ? schema->columns * sizeof(union value) : 0;
    input->too_large = !input->malformed && count * size > input->room;
    if (input->malformed || input->too_large)
        return;
    input->room -= count * size;
    if (schema && !texts && !is_wanted(input, schema)) {
        skip_numbers(input, count * (uint64_t)__builtin_popcountll(present));
        return;
    }

    union value blank[64] = {0};
    for (size_t column = 0; schema && column < schema->columns; column++) {
        bool is_text = schema->types[column] == 't';
        input->malformed |= (present >> column & 1) && is_text != (texts >> column & 1);
        if (is_text)
            blank[column].text = "";
    }
    struct rows *rows = schema ? rows_of(tables, schema) : NULL;
    size_t known = schema ? schema->columns : 0;
    union value unknown;
    for (; count && !input->malformed; count--) {
        union value *values = rows ? add_row(rows, blank, size) : &unknown;
        for (uint64_t left = present; left; left &= left - 1) {
            size_t column = (size_t)__builtin_ctzll(left);
            union value *value = column < known ? &values[column] : &unknown;
            if (texts >> column & 1)
                value->text = take_text(input);
            else
                value->number = take_number(input);
        }
    }
}

static bool adds_up(const struct tables *tables, const struct tables *before, enum extent extent)
{
    size_t activities = tables->activity.count - before->activity.count;
    for (size_t i = before->window.count; i < tables->window.count; i++)
        if (__builtin_sub_overflow(activities, tables->window.items[i].activities, &activities))
            return false;
    if (extent != EXTENT_ALL)
        return activities == 0;
    size_t usages = tables->usage.count - before->usage.count;
    for (size_t i = before->activity.count; i < tables->activity.count; i++)
        if (__builtin_sub_overflow(usages, tables->activity.items[i].usages, &usages))
            return false;
    return activities == 0 && usages == 0;
}

static void keep_rows(struct tables *tables, struct tables *kept)
{
    for (size_t i = 0; i < COUNT_OF(SCHEMAS); i++)
        rows_of(tables, &SCHEMAS[i])->count = rows_of(kept, &SCHEMAS[i])->count;
}

static enum decoding decode(const uint8_t *bytes, size_t size, enum extent extent,
                            struct tables *tables, uint64_t *room)
{
    struct tables before = *tables;
    struct input input = {bytes, bytes + size, .room = *room, .extent = extent};
    while (input.at < input.end && !input.malformed && !input.too_large)
        take_table(&input, tables);
    *room = input.room;
    if (!input.malformed && !input.too_large && adds_up(tables, &before, extent))
        return DECODED;
    keep_rows(tables, &before);
    return input.too_large ? TOO_LARGE : MALFORMED;
}

enum decoding tables_decode_within(const uint8_t *bytes, size_t size, struct tables *tables,
                                   uint64_t *room)
{
    return decode(bytes, size, EXTENT_ALL, tables, room);
}

bool tables_decode_part(const uint8_t *bytes, size_t size, enum extent extent,
                        struct tables *tables)
{
    return decode(bytes, size, extent, tables, &(uint64_t){UINT64_MAX}) == DECODED;
}

bool tables_decode(const uint8_t *bytes, size_t size, struct tables *tables)
{
    return tables_decode_part(bytes, size, EXTENT_ALL, tables);
}

void tables_clear(struct tables *tables)
{
    keep_rows(tables, &(struct tables){0});
}

void tables_free(struct tables *tables)
{
    for (size_t i = 0; i < COUNT_OF(SCHEMAS); i++)
        free(rows_of(tables, &SCHEMAS[i])->items);
    *tables = (struct tables){0};
}
