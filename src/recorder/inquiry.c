#include "recorder/inquiry.h"

#include "base/shared.h"

#include <string.h>

/* Three events each: with instructions, cycles and the kernel's watchdog, all that any CPU has. */
enum {
    COARSE =
        COUNTER_BIT(FRONT_END_STALLS) | COUNTER_BIT(MEMORY_STALLS) | COUNTER_BIT(BRANCH_MISSES),
    FRONT_END = COUNTER_BIT(CODE_CACHE_MISSES) | COUNTER_BIT(CODE_TLB_MISSES),
    MEMORY = COUNTER_BIT(FIRST_CACHE_MISSES) | COUNTER_BIT(LAST_CACHE_MISSES) |
             COUNTER_BIT(DATA_TLB_MISSES),
};

enum {
    SLOW_PART = 8, /* of the usual cycles; a class of instructions is half as wide */

    /* In ticks. Changing events takes some twenty system calls, hence stints. */
    SLOW_TO_BEGIN = 2,
    STINT = 4,
    MOST_SLOW = 12 * STINT,
    QUIET_TO_END = 4 * STINT,
    ABSENT_TO_END = 2 * STINT,

    /* The pause after an inquiry is this part of the run, so a day has a few hundred at most. */
    PAUSE_PART = 64,
};

static bool is_slow(uint64_t cycles, uint64_t usual)
{
    return cycles > usual + usual / SLOW_PART;
}

void inquiry_count(struct inquiry *inquiry, struct fragment *counted, const uint64_t *counts)
{
    uint64_t cycles = counts[COUNTER_CYCLES];
    uint64_t usual = counted->usual_cycles ? counted->usual_cycles : cycles;
    inquiry->cycles += cycles;
    inquiry->usual_cycles += usual;
    if (advance(usual, cycles) > inquiry->suspect_excess) {
        inquiry->suspect = counted;
        inquiry->suspect_excess = cycles - usual;
    }
    if (counted == inquiry->subject) {
        inquiry->subject_count++;
        for (size_t i = 0; i < COUNTERS; i++)
            inquiry->subject_counts[i] += counts[i];
    }
    counted->usual_cycles = is_slow(cycles, usual) ? usual : (7 * usual + cycles) / 8;
}

/* A full ring costs a detail, and the analysis does with those that it gets. */
static void add_detail(struct inquiry *inquiry, counter_set counted, nanoseconds now)
{
    if (!counted || inquiry->details_added - OBSERVE(inquiry->details_taken) == DETAIL_RING)
        return;
    const uint64_t *counts = inquiry->subject_counts;
#define FINER(name) (counted & COUNTER_BIT(name) ? counts[COUNTER_##name] + 1 : 0)
    inquiry->details[inquiry->details_added % DETAIL_RING] = (struct detail_row){
        .fragment = inquiry->subject->row.id,
        .end_ns = now,
        .count = inquiry->subject_count,
        .instructions = counts[COUNTER_INSTRUCTIONS],
        .cycles = counts[COUNTER_CYCLES],
        .front_end_stalls = FINER(FRONT_END_STALLS),
        .memory_stalls = FINER(MEMORY_STALLS),
        .branch_misses = FINER(BRANCH_MISSES),
        .code_cache_misses = FINER(CODE_CACHE_MISSES),
        .code_tlb_misses = FINER(CODE_TLB_MISSES),
        .first_cache_misses = FINER(FIRST_CACHE_MISSES),
        .last_cache_misses = FINER(LAST_CACHE_MISSES),
        .data_tlb_misses = FINER(DATA_TLB_MISSES),
    };
#undef FINER
    PUBLISH(inquiry->details_added, inquiry->details_added + 1);
}

/* With no quiet counts yet, a factor stands out if it is large enough to be most of the excess. */
static counter_set finer_for(const uint64_t *counts, uint64_t excess, counter_set counted)
{
    uint64_t front_end = counts[COUNTER_FRONT_END_STALLS];
    uint64_t memory = counted & COUNTER_BIT(MEMORY_STALLS) ? counts[COUNTER_MEMORY_STALLS]
                                                           : advance(front_end, excess);
    if (greater(front_end, memory) < excess / 2)
        return 0;
    return front_end > memory ? FRONT_END : MEMORY;
}

static counter_set conclude(struct inquiry *inquiry, nanoseconds now)
{
    inquiry->subject = NULL;
    inquiry->slow_ticks = inquiry->quiet_ticks = inquiry->absent_ticks = inquiry->finer = 0;
    inquiry->resumes = now + (now - inquiry->first_tick) / PAUSE_PART;
    return 0;
}

static counter_set pursue(struct inquiry *inquiry, counter_set counted, nanoseconds now)
{
    if (!inquiry->subject_count)
        return ++inquiry->absent_ticks < ABSENT_TO_END ? inquiry->wanted : conclude(inquiry, now);
    inquiry->absent_ticks = 0;
    add_detail(inquiry, counted, now);
    uint64_t cycles = inquiry->subject_counts[COUNTER_CYCLES];
    uint64_t usual = inquiry->subject_count * inquiry->subject->usual_cycles;
    bool slow = is_slow(cycles, usual);
    if (slow && inquiry->wanted == COARSE && !inquiry->finer)
        inquiry->finer = finer_for(inquiry->subject_counts, cycles - usual, counted);

    /* Enough is known of a lasting slowdown, and only its end is waited for. */
    if (slow && inquiry->slow_ticks == MOST_SLOW)
        return 0;
    unsigned ticks = slow ? ++inquiry->slow_ticks : ++inquiry->quiet_ticks;
    if (inquiry->quiet_ticks == QUIET_TO_END)
        return conclude(inquiry, now);
    return ticks / STINT % 2 && inquiry->finer ? inquiry->finer : COARSE;
}

static counter_set watch(struct inquiry *inquiry, nanoseconds now)
{
    if (!inquiry->cycles)
        return 0;
    bool slow = is_slow(inquiry->cycles, inquiry->usual_cycles) && now >= inquiry->resumes;
    inquiry->slow_ticks = slow ? inquiry->slow_ticks + 1 : 0;
    if (inquiry->slow_ticks < SLOW_TO_BEGIN)
        return 0;
    inquiry->subject = inquiry->suspect;
    inquiry->slow_ticks = 0;
    return COARSE;
}

counter_set inquiry_tick(struct inquiry *inquiry, counter_set counted, nanoseconds now)
{
    if (!inquiry->first_tick)
        inquiry->first_tick = now;
    inquiry->wanted = inquiry->subject ? pursue(inquiry, counted, now) : watch(inquiry, now);
    inquiry->cycles = inquiry->usual_cycles = inquiry->suspect_excess = inquiry->subject_count = 0;
    memset(inquiry->subject_counts, 0, sizeof inquiry->subject_counts);
    return inquiry->wanted;
}
