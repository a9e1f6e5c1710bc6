/* Blocks and recordings put together from docs/format.md, without the product's encoder. */
#pragma once

#include "format/recording.h"

/* Writes a header for the `block->size` bytes at `bytes + BLOCK_HEADER_SIZE`. */
void by_hand_header(uint8_t *bytes, const struct block *block);

/* cmocka fixtures: a test runs in an empty directory, which is removed afterwards. */
int by_hand_enter(void **state);
int by_hand_leave(void **state);

/* `mode` is that of fopen. */
void by_hand_write(const char *name, const char *mode, const void *bytes, size_t size);

/* Appends a block with these bytes as its tables. */
void by_hand_block(const char *name, struct block block, const void *tables, size_t size);

/* The working directory as a recording, which must open. */
struct recording *by_hand_open(void);

void assert_refused(const char *directory, const char *reason);

#define IN_DIRECTORY(test) cmocka_unit_test_setup_teardown(test, by_hand_enter, by_hand_leave)
