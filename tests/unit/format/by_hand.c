#include "by_hand.h"

#include "base/hash.h"
#include "base/memory.h"
#include "check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void put(uint8_t *bytes, size_t width, uint64_t number)
{
    for (size_t i = 0; i < width; i++)
        bytes[i] = (uint8_t)(number >> 8 * i);
}

void by_hand_header(uint8_t *bytes, const struct block *block)
{
    put(bytes, 4, 0x425552b5);
    put(bytes + 8, 2, block->version);
    put(bytes + 10, 2, block->kind);
    put(bytes + 12, 4, block->size);
    put(bytes + 16, 4, block->sequence);
    put(bytes + 20, 4, hash_bytes(bytes + 48, block->size, 0));
    put(bytes + 24, 8, block->writer);
    put(bytes + 32, 8, block->start_ns);
    put(bytes + 40, 8, block->end_ns);
    put(bytes + 4, 4, hash_bytes(bytes + 8, 40, 0));
}

int by_hand_enter(void **state)
{
    const char *parent = getenv("TMPDIR");
    *state = memory_format("%s/rubato-test-XXXXXX", parent ? parent : P_tmpdir);
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int type, __attribute__((unused)) struct FTW *walk)
{
    return remove(path);
}

int by_hand_leave(void **state)
{
    int failure = chdir("/") || nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failure;
}

void by_hand_write(const char *name, const char *mode, const void *bytes, size_t size)
{
    if (mode[0] == 'w') /* ext4 flushes a file that was truncated, which is slow */
        remove(name);
    FILE *file = fopen(name, mode);
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void by_hand_block(const char *name, struct block block, const void *tables, size_t size)
{
    uint8_t *bytes = memory_zeroed(BLOCK_HEADER_SIZE + size, 1);
    memcpy(bytes + BLOCK_HEADER_SIZE, tables, size);
    block.size = (uint32_t)size;
    by_hand_header(bytes, &block);
    by_hand_write(name, "a", bytes, BLOCK_HEADER_SIZE + size);
    free(bytes);
}

struct recording *by_hand_open(void)
{
    struct error error;
    struct recording *recording = recording_open(".", &error);
    if (!recording)
        fail_msg("%s", error.message);
    return recording;
}

void assert_refused(const char *directory, const char *reason)
{
    struct error error;
    assert_null(recording_open(directory, &error));
    if (!strstr(error.message, reason))
        fail_msg("\"%s\" does not say \"%s\"", error.message, reason);
}
