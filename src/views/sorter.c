/* Sorts a memory's worth at a time by radix, and merges those runs with a heap. */
#include "views/sorter.h"

#include "base/array.h"
#include "base/memory.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DIGIT_BITS = 11,
    FEWEST_AT_ONCE = 64, /* records of a run that are read back together */
    FILE_BUFFER = 1 << 18,
};

struct entry {
    uint64_t key;
    size_t record;
};

/* Sorted records in the file, of which some are in memory. */
struct run {
    uint64_t unread, end; /* offsets */
    char *buffer, *next, *buffer_end;
};

struct sorter {
    size_t size, capacity;
    char *scratch_name;
    int failure; /* an errno */

    char *records;
    struct entry *entries, *spare;
    size_t count, given;
    bool is_sorted;

    FILE *file;
    char *file_buffer;
    ARRAY(struct run) runs;
    size_t share;       /* bytes of memory for each */
    struct entry *heap; /* whose `record` is a run */
    size_t heap_count;
};

struct sorter *sorter_open(size_t size, size_t memory, const char *beside)
{
    struct sorter *sorter = memory_zeroed(1, sizeof *sorter);
    size_t capacity = greater(1, memory / (size + 2 * sizeof(struct entry)));
    *sorter = (struct sorter){size,
                              capacity,
                              memory_format("%s.XXXXXX", beside),
                              .records = memory_resize(NULL, capacity, size),
                              .entries = memory_resize(NULL, capacity, sizeof(struct entry)),
                              .spare = memory_resize(NULL, capacity, sizeof(struct entry))};
    return sorter;
}

static uint64_t key_of(const char *record)
{
    uint64_t key;
    memcpy(&key, record, sizeof key);
    return key;
}

static void sort_by_digit(struct sorter *sorter, unsigned shift)
{
    const uint64_t mask = (1U << DIGIT_BITS) - 1;
    size_t places[1 << DIGIT_BITS] = {0};
    struct entry *from = sorter->entries, *to = sorter->spare;
    for (size_t i = 0; i < sorter->count; i++)
        places[from[i].key >> shift & mask]++;
    for (size_t digit = 0, place = 0; digit <= mask; digit++) {
        size_t count = places[digit];
        places[digit] = place;
        place += count;
    }
    for (size_t i = 0; i < sorter->count; i++)
        to[places[from[i].key >> shift & mask]++] = from[i];
    sorter->entries = to;
    sorter->spare = from;
}

static void sort_in_memory(struct sorter *sorter)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < sorter->count; i++) {
        sorter->entries[i] = (struct entry){key_of(sorter->records + i * sorter->size), i};
        differing |= sorter->entries[i].key ^ sorter->entries[0].key;
    }
    for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS)
        sort_by_digit(sorter, shift);
}

static bool open_file(struct sorter *sorter)
{
    int descriptor = mkostemp(sorter->scratch_name, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    unlink(sorter->scratch_name);
    if (!(sorter->file = fdopen(descriptor, "w")))
        memory_exhausted();
    sorter->file_buffer = memory_resize(NULL, FILE_BUFFER, 1);
    setvbuf(sorter->file, sorter->file_buffer, _IOFBF, FILE_BUFFER);
    return true;
}

static bool write_run(struct sorter *sorter)
{
    if (!sorter->file && !open_file(sorter))
        return false;
    sort_in_memory(sorter);
    uint64_t start = sorter->runs.count ? sorter->runs.items[sorter->runs.count - 1].end : 0;
    *ARRAY_ADD(&sorter->runs) = (struct run){start, start + sorter->count * sorter->size};
    for (size_t i = 0; i < sorter->count; i++)
        if (!fwrite_unlocked(sorter->records + sorter->entries[i].record * sorter->size,
                             sorter->size, 1, sorter->file))
            return false;
    return fflush(sorter->file) == 0;
}

static void spill(struct sorter *sorter)
{
    if (!sorter->failure && !write_run(sorter))
        sorter->failure = errno;
    sorter->count = 0;
}

void *sorter_add(struct sorter *sorter)
{
    if (sorter->count == sorter->capacity)
        spill(sorter);
    return sorter->records + sorter->count++ * sorter->size;
}

/* Returns false at the run's end. */
static bool fill(struct sorter *sorter, struct run *run)
{
    size_t size = lesser(sorter->share, run->end - run->unread);
    errno = EIO; /* what a short read means */
    if (size && pread(fileno(sorter->file), run->buffer, size, (off_t)run->unread) != (ssize_t)size)
        sorter->failure = errno;
    run->unread += size;
    run->next = run->buffer;
    run->buffer_end = run->buffer + size;
    return size > 0;
}

static bool is_before(struct entry a, struct entry b)
{
    return a.key < b.key || (a.key == b.key && a.record < b.record);
}

static void sink(struct sorter *sorter, size_t place)
{
    struct entry *heap = sorter->heap, sinking = heap[place];
    for (size_t child; (child = 2 * place + 1) < sorter->heap_count; place = child) {
        child += child + 1 < sorter->heap_count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], sinking))
            break;
        heap[place] = heap[child];
    }
    heap[place] = sinking;
}

static void begin_merge(struct sorter *sorter)
{
    spill(sorter);
    size_t runs = sorter->runs.count;
    sorter->share = greater(FEWEST_AT_ONCE, sorter->capacity / runs) * sorter->size;
    sorter->records = memory_resize(sorter->records, runs, sorter->share);
    sorter->heap = memory_zeroed(runs, sizeof *sorter->heap);
    for (size_t i = 0; i < runs && !sorter->failure; i++) {
        struct run *run = &sorter->runs.items[i];
        run->buffer = sorter->records + i * sorter->share;
        if (fill(sorter, run))
            sorter->heap[sorter->heap_count++] = (struct entry){key_of(run->next), i};
    }
    for (size_t place = sorter->heap_count / 2; place--;)
        sink(sorter, place);
}

/* Drops the record that was given last. */
static void step(struct sorter *sorter)
{
    struct run *run = &sorter->runs.items[sorter->heap[0].record];
    run->next += sorter->size;
    if (run->next < run->buffer_end || fill(sorter, run))
        sorter->heap[0].key = key_of(run->next);
    else
        sorter->heap[0] = sorter->heap[--sorter->heap_count];
    sink(sorter, 0);
}

const void *sorter_next(struct sorter *sorter)
{
    if (!sorter->is_sorted)
        (sorter->runs.count ? begin_merge : sort_in_memory)(sorter);
    else if (sorter->heap_count)
        step(sorter);
    sorter->is_sorted = true;
    if (sorter->failure)
        return NULL;
    if (sorter->heap_count)
        return sorter->runs.items[sorter->heap[0].record].next;
    if (sorter->given == sorter->count)
        return NULL;
    return sorter->records + sorter->entries[sorter->given++].record * sorter->size;
}

bool sorter_close(struct sorter *sorter, struct error *error)
{
    int failure = sorter->failure;
    if (sorter->file)
        fclose(sorter->file);
    if (failure) {
        *strrchr(sorter->scratch_name, '.') = '\0';
        errno = failure;
        error_set(error, "cannot sort the events beside %s: %m", sorter->scratch_name);
    }
    void *owned[] = {sorter->scratch_name, sorter->records,    sorter->entries, sorter->spare,
                     sorter->file_buffer,  sorter->runs.items, sorter->heap,    sorter};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    return !failure;
}
