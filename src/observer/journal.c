#include "observer/journal.h"

#include "base/hash.h"
#include "base/memory.h"
#include "format/append.h"
#include "machine/clock.h"

#include <stdlib.h>

/* These keep the observer within some 20 MB, however long it runs. */
enum {
    MOST_STACKS = 200000,
    MOST_RESOURCES = 20000,
    MOST_WAITS = 50000,
};

void journal_module(struct journal *journal, struct module_row *row)
{
    row->id = ++journal->modules;
    *ARRAY_ADD(&journal->tables.module) = *row;
}

/* The key's number from 1; 0 if it is new and there is no room. */
static uint32_t number_of(struct index *numbers, uint64_t key, size_t most)
{
    size_t number;
    if (numbers->count < most)
        return (uint32_t)index_add(numbers, key) + 1;
    return index_find(numbers, key, &number) ? (uint32_t)number + 1 : 0;
}

uint32_t journal_stack(struct journal *journal, uint32_t caller, uint64_t module, uint64_t address)
{
    struct stack_row row = {caller, module, address};
    size_t known = journal->stack_numbers.count;
    uint32_t number =
        number_of(&journal->stack_numbers, hash_bytes(&row, sizeof row, 0), MOST_STACKS);
    if (number > known)
        *ARRAY_ADD(&journal->tables.stack) = row;
    return number ? number : caller;
}

struct resource *journal_resource(struct journal *journal, uint64_t key)
{
    uint32_t number = number_of(&journal->resource_numbers, key, MOST_RESOURCES);
    if (number > journal->resources.count)
        *ARRAY_ADD(&journal->resources) = (struct resource){{number}, .is_changed = true};
    return number ? journal_resource_at(journal, number) : NULL;
}

uint32_t journal_wait(struct journal *journal, struct wait wait)
{
    uint64_t key = hash_bytes(&wait.row, sizeof wait.row, wait.is_timed);
    uint32_t number = number_of(&journal->wait_numbers, key, MOST_WAITS);
    if (number > journal->waits.count) {
        *ARRAY_ADD(&journal->waits) = wait;
        *ARRAY_ADD(&journal->tables.wait) = wait.row;
    }
    return number;
}

const char *journal_text(struct journal *journal, const char *text)
{
    return *ARRAY_ADD(&journal->texts) = memory_copy_text(text);
}

void journal_stint(struct journal *journal, struct stint_row stint)
{
    if (!stint.time_us)
        return;
    uint64_t key = hash_bytes(&stint, offsetof(struct stint_row, time_us), 0);
    size_t number = journal->first_stint + index_add(&journal->stint_numbers, key);
    if (number == journal->tables.stint.count)
        *ARRAY_ADD(&journal->tables.stint) = stint;
    else
        journal->tables.stint.items[number].time_us += stint.time_us;
}

void journal_waking(struct journal *journal, uint32_t wait, uint32_t stack, const char *name)
{
    size_t number =
        index_add(&journal->waking_numbers, hash_text(name, (uint64_t)wait << 32 | stack));
    if (number == journal->tables.waking.count)
        *ARRAY_ADD(&journal->tables.waking) =
            (struct waking_row){wait, stack, journal_text(journal, name)};
    journal->tables.waking.items[number].count++;
}

static void forget(struct index *numbers)
{
    index_free(numbers);
    *numbers = (struct index){0};
}

void journal_stretch(struct journal *journal, struct stretch_row stretch)
{
    stretch.stints = journal->tables.stint.count - journal->first_stint;
    *ARRAY_ADD(&journal->tables.stretch) = stretch;
    journal->first_stint = journal->tables.stint.count;
    forget(&journal->stint_numbers);
}

bool journal_write(struct journal *journal, struct error *error)
{
    FOR_EACH (resource, &journal->resources) {
        if (resource->is_changed)
            *ARRAY_ADD(&journal->tables.resource) = resource->row;
        resource->is_changed = false;
    }
    journal->block.start_ns = journal->block.end_ns;
    journal->block.end_ns = clock_now();
    uint8_t *buffer = memory_resize(NULL, BLOCK_HEADER_SIZE + BLOCK_LIMIT, 1);
    size_t size =
        block_encode(&journal->block, &journal->tables, buffer, BLOCK_HEADER_SIZE + BLOCK_LIMIT);
    bool done = size ? append_encoded(journal->path, buffer, size, error)
                     : error_set(error, "cannot write %s: a block is too large", journal->path);
    free(buffer);
    journal->block.sequence++;
    tables_clear(&journal->tables);
    journal->first_stint = 0;
    forget(&journal->waking_numbers);
    FOR_EACH (text, &journal->texts)
        free(*text);
    journal->texts.count = 0;
    return done;
}
