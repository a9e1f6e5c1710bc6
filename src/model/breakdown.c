#include "model/breakdown.h"

#include "model/walk.h"

#include <stdlib.h>
#include <string.h>

const struct quantity_row QUANTITY_ROWS[QUANTITIES] = {
#define QUANTITY(constant, key, words) {key, words},
#include "model/quantities.def"
#undef QUANTITY
};

static struct costs no_costs(void)
{
    struct costs costs;
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        costs.of[quantity] = poly_constant(0);
    return costs;
}

/* What an entry spends on some instructions of its block. */
static void spend(struct costs *costs, const struct entry *entry, const struct instruction *first,
                  size_t count)
{
    if (entry->measure == BULK_LOADED || entry->measure == BULK_STORED) {
        poly *bytes = &costs->of[entry->measure == BULK_LOADED ? LOAD_BYTES : STORE_BYTES];
        *bytes = poly_add(*bytes, entry->amount);
    }
    for (enum quantity quantity = 0; entry->measure == RUNS && quantity < QUANTITIES; quantity++) {
        wide each = quantity == INSTRUCTIONS ? count : 0;
        for (size_t i = 0; i < count; i++)
            each += first[i].costs[quantity];
        if (each)
            costs->of[quantity] = poly_add(costs->of[quantity], poly_scale(entry->amount, each, 1));
    }
}

struct costs breakdown_total(const struct count *count)
{
    struct costs total = no_costs();
    FOR_EACH (entry, &count->tally.entries)
        if (entry->block)
            spend(&total, entry, entry->block->instructions.items,
                  entry->block->instructions.count);
    return total;
}

static int by_place(const void *a, const void *b)
{
    const struct part *one = a, *other = b;
    int order = strcmp(one->position.file, other->position.file);
    order = order ? order : ORDER(one->position.line, other->position.line);
    return order ? order : strcmp(one->function, other->function);
}

static struct part *part_at(part_list *parts, const char *function, struct position position)
{
    struct part wanted = {function, position, poly_constant(0)};
    FOR_EACH (part, parts)
        if (part->position.line == position.line && !by_place(part, &wanted))
            return part;
    wanted.costs = no_costs();
    *ARRAY_ADD(parts) = wanted;
    return &parts->items[parts->count - 1];
}

/* A vector loop and its remainder have one line, and so become one part. */
static void add_to_loops(struct breakdown *breakdown, struct image *image,
                         const struct entry *entry)
{
    const struct basic_block *block = entry->block;
    struct position inner = {""};
    for (const struct loop *loop = block->loop; loop; loop = loop->parent) {
        uint64_t address = walk_loop_address(image, loop);
        struct position position = image_position(image, address);
        if (position.line == inner.line && !strcmp(position.file, inner.file))
            continue;
        struct part *part =
            part_at(&breakdown->loops, image_author(image, address), inner = position);
        spend(&part->costs, entry, block->instructions.items, block->instructions.count);
        if (block == loop->header && entry->measure == RUNS)
            part->runs = poly_add(part->runs, entry->amount);
    }
}

struct breakdown breakdown_of(struct model *model, const struct count *count)
{
    struct breakdown breakdown = {0};
    struct image *image = model->code.image;
    FOR_EACH (entry, &count->tally.entries) {
        if (!entry->block)
            continue;
        if (entry->import) {
            struct part *part = part_at(&breakdown.imports, entry->import, (struct position){""});
            part->runs = poly_add(part->runs, entry->amount);
            continue;
        }
        add_to_loops(&breakdown, image, entry);
        FOR_EACH (instruction, &entry->block->instructions) {
            const char *author = image_author(image, instruction->address);
            spend(&part_at(&breakdown.functions, author, (struct position){""})->costs, entry,
                  instruction, 1);
            spend(&part_at(&breakdown.lines, author, image_position(image, instruction->address))
                       ->costs,
                  entry, instruction, 1);
            if (entry->measure != RUNS)
                break;
        }
    }
    ARRAY_SORT(&breakdown.loops, by_place);
    ARRAY_SORT(&breakdown.lines, by_place);
    return breakdown;
}

void breakdown_free(struct breakdown *breakdown)
{
    free(breakdown->functions.items);
    free(breakdown->loops.items);
    free(breakdown->lines.items);
    free(breakdown->imports.items);
}
