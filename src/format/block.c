#include "format/block.h"

#include "base/hash.h"
#include "format/schema.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied as they are");

/* The header has a checksum of its own, so that false starts in damaged data cost little. */
struct header {
    char magic[4];
    uint32_t header_checksum; /* of the fields below */
    uint16_t version, kind;
    uint32_t size, sequence;
    uint32_t tables_checksum;
    uint64_t writer, start_ns, end_ns;
};
_Static_assert(sizeof(struct header) == BLOCK_HEADER_SIZE, "the header has no padding");

static uint32_t header_checksum(const struct header *header)
{
    size_t skipped = offsetof(struct header, version);
    return (uint32_t)hash_bytes((const char *)header + skipped, sizeof *header - skipped, 0);
}

struct output {
    uint8_t *bytes;
    size_t size, capacity; /* `size` runs on past `capacity` to tell of an overflow */
};

static void put_bytes(struct output *output, const void *bytes, size_t size)
{
    if (output->size + size <= output->capacity)
        memcpy(output->bytes + output->size, bytes, size);
    output->size += size;
}

static void put_number(struct output *output, uint64_t number)
{
    do {
        uint8_t byte = (uint8_t)((number & 0x7f) | (number > 0x7f ? 0x80 : 0));
        put_bytes(output, &byte, 1);
        number >>= 7;
    } while (number);
}

static bool is_blank(union value value, char type)
{
    return type == 't' ? !value.text || !value.text[0] : value.number == 0;
}

static union value value_at(const struct rows *rows, size_t position)
{
    union value value;
    memcpy(&value, (const char *)rows->items + position * sizeof value, sizeof value);
    return value;
}

/* Columns that are blank in every row are left out, but the first stays so that rows have size. */
static void put_table(struct output *output, const struct schema *schema, const struct rows *rows)
{
    size_t values = rows->count * schema->columns;
    uint64_t present = 1;
    uint64_t texts = 0;
    for (size_t row = 0; row < values; row += schema->columns)
        for (size_t column = 0; column < schema->columns; column++)
            if (!is_blank(value_at(rows, row + column), schema->types[column]))
                present |= UINT64_C(1) << column;
    for (size_t column = 0; column < schema->columns; column++)
        texts |= (uint64_t)(schema->types[column] == 't') << column;

    put_number(output, schema->number);
    put_number(output, present);
    put_number(output, texts & present);
    put_number(output, rows->count);
    for (size_t row = 0; row < values; row += schema->columns) {
        for (uint64_t left = present; left; left &= left - 1) {
            size_t column = (size_t)__builtin_ctzll(left);
            union value value = value_at(rows, row + column);
            if (schema->types[column] == 'n')
                put_number(output, value.number);
            else if (value.text)
                put_bytes(output, value.text, strlen(value.text) + 1);
            else
                put_bytes(output, "", 1);
        }
    }
}

size_t block_encode(const struct block *block, const struct tables *tables, uint8_t *buffer,
                    size_t capacity)
{
    struct output output = {buffer, BLOCK_HEADER_SIZE,
                            lesser(capacity, BLOCK_HEADER_SIZE + BLOCK_LIMIT)};
    for (size_t i = 0; i < COUNT_OF(SCHEMAS); i++) {
        const struct rows *rows = (const void *)((const char *)tables + SCHEMAS[i].offset);
        if (rows->count)
            put_table(&output, &SCHEMAS[i], rows);
    }
    return output.size > output.capacity ? 0 : block_seal(block, buffer, output.size);
}

size_t block_seal(const struct block *block, uint8_t *buffer, size_t size)
{
    size_t body = size - BLOCK_HEADER_SIZE;
    struct header header = {
        .magic = BLOCK_MAGIC,
        .version = FORMAT_VERSION,
        .kind = block->kind,
        .size = (uint32_t)body,
        .sequence = block->sequence,
        .tables_checksum = (uint32_t)hash_bytes(buffer + BLOCK_HEADER_SIZE, body, 0),
        .writer = block->writer,
        .start_ns = block->start_ns,
        .end_ns = block->end_ns,
    };
    header.header_checksum = header_checksum(&header);
    memcpy(buffer, &header, sizeof header);
    return size;
}

bool block_check_header(const uint8_t *bytes, size_t available, struct block *block)
{
    struct header header;
    if (available < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, BLOCK_MAGIC, sizeof header.magic) != 0 ||
        header.header_checksum != header_checksum(&header))
        return false;
    *block = (struct block){header.version, header.kind,     header.size,  header.sequence,
                            header.writer,  header.start_ns, header.end_ns};
    return true;
}

bool block_check(const uint8_t *bytes, size_t available, struct block *block)
{
    if (!block_check_header(bytes, available, block) || block->size > BLOCK_LIMIT ||
        block->size > available - BLOCK_HEADER_SIZE)
        return false;
    uint32_t checksum;
    memcpy(&checksum, bytes + offsetof(struct header, tables_checksum), sizeof checksum);
    return checksum == (uint32_t)hash_bytes(bytes + BLOCK_HEADER_SIZE, block->size, 0);
}

const uint8_t *block_search(const uint8_t *bytes, size_t available)
{
    return memmem(bytes, available, BLOCK_MAGIC, strlen(BLOCK_MAGIC));
}
