/* The rows that the observer has yet to write, and the numbers of those that it has written. */
#pragma once

#include "base/index.h"
#include "base/lookup.h"
#include "format/block.h"
#include "format/schedule.h"

struct resource {
    struct resource_row row; /* owns its name */
    bool is_changed;
    uint64_t address; /* of a lock */
    uint32_t owner;   /* the thread that a lock last said was its holder */
};

struct wait {
    struct wait_row row;
    bool is_timed;  /* so that no thread need end it */
    bool is_helper; /* a runtime's own thread, which holds nothing of the program's up */
};

/* Zeroed but for `path`, it is empty. Numbers start at 1, and 0 is none. */
struct journal {
    char *path;
    struct block block;
    struct tables tables;
    uint64_t modules;
    struct index stack_numbers, resource_numbers, wait_numbers, stint_numbers, waking_numbers;
    ARRAY(struct resource) resources;
    ARRAY(struct wait) waits;
    size_t first_stint;  /* of the open stretch */
    ARRAY(char *) texts; /* of the rows */
};

/* Gives the row its id. Its texts must last. */
void journal_module(struct journal *journal, struct module_row *row);

/* Once there are too many stacks, a new one is taken for its caller. */
uint32_t journal_stack(struct journal *journal, uint32_t caller, uint64_t module, uint64_t address);

/* The resource with this key, which has no kind if it is new. Null once there are too many. */
struct resource *journal_resource(struct journal *journal, uint64_t key);

uint32_t journal_wait(struct journal *journal, struct wait wait);

static inline const struct wait *journal_wait_at(const struct journal *journal, uint32_t number)
{
    return &journal->waits.items[number - 1];
}

static inline struct resource *journal_resource_at(const struct journal *journal, uint64_t number)
{
    return &journal->resources.items[number - 1];
}

/* A copy that lasts until the next write. */
const char *journal_text(struct journal *journal, const char *text);

/* These two add to a row that agrees in all else. */
void journal_stint(struct journal *journal, struct stint_row stint);
void journal_waking(struct journal *journal, uint32_t wait, uint32_t stack, const char *name);

/* Gives it the stints since the one before. */
void journal_stretch(struct journal *journal, struct stretch_row stretch);

/* Comes straight after a stretch. Rows that cannot be written are dropped. */
bool journal_write(struct journal *journal, struct error *error);
