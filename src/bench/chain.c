#include "bench/chain.h"

struct line {
    const struct line *next;
    char unused[LINE_BYTES - sizeof(void *)];
};

/*
 * The line at a place of the cycle. Multiplying by an odd number and folding high bits into low
 * ones each permute the numbers below a power of two; repeating them until the result is below
 * `count` permutes those.
 */
static size_t line_at(size_t place, size_t count)
{
    static const uint64_t ODD[] = {0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb};
    int bits = 64 - __builtin_clzll(count - 1);
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    do {
        for (size_t i = 0; i < sizeof ODD / sizeof *ODD; i++) {
            place = (place + 1) * ODD[i] & mask;
            place ^= place >> (bits + 1) / 2;
        }
    } while (place >= count);
    return place;
}

void chain_link(const struct arrays *arrays)
{
    struct line *lines = arrays->start[0];
    size_t count = arrays->bytes / LINE_BYTES;
    struct line *line = &lines[line_at(0, count)];
    for (size_t place = 1; place <= count; place++) {
        struct line *next = &lines[line_at(place < count ? place : 0, count)];
        line->next = next;
        line = next;
    }
}

size_t chain_line_after(const struct arrays *arrays, uint64_t passes)
{
    size_t count = arrays->bytes / LINE_BYTES;
    return line_at(passes * CHAIN_PASS_LOADS % count, count);
}

double chain_follow(const struct arrays *arrays, uint64_t first, uint64_t end)
{
    const struct line *lines = arrays->start[0];
    const struct line *line = &lines[chain_line_after(arrays, first)];
    for (uint64_t loads = (end - first) * CHAIN_PASS_LOADS; loads; loads -= 4)
        line = line->next->next->next->next;
    return (double)(line - lines);
}
