#include "exchange/window_sums.h"

#include "base/classes.h"

#include <stdlib.h>

static const nanoseconds TICK = 50 * MILLISECOND;

enum {
    WINDOW_BITS = 9,       /* 1,024 windows of one tick, and then 512 of each double width */
    NOTABLE_PART = 48,     /* of a window: a fragment that gets a usage row */
    ROWS_A_BLOCK = 100000, /* which take 5 MB at most */
};

static nanoseconds start_of(const struct window_sums *sums, uint64_t window)
{
    return sums->origin + class_floor(window, WINDOW_BITS) * TICK;
}

static void open_window(struct window_sums *sums, uint64_t window, uint64_t lane)
{
    sums->window = window;
    sums->end = start_of(sums, window + 1);
    sums->activity = (struct activity_row){lane};
}

static nanoseconds width(const struct window_sums *sums)
{
    return sums->end - start_of(sums, sums->window);
}

static void close_window(struct window_sums *sums)
{
    struct lane_window closed = {sums->window, sums->activity, sums->usages.count};
    FOR_EACH (fragment, &sums->used) {
        struct usage_row *usage = &sums->by_fragment.items[*fragment];
        if (usage->time_us >= width(sums) / NOTABLE_PART)
            *ARRAY_ADD(&sums->usages) =
                (struct usage_row){*fragment, usage->count, usage->time_us / MICROSECOND};
        *usage = (struct usage_row){0};
    }
    sums->used.count = 0;
    closed.activity.usages = sums->usages.count - closed.first_usage;
    closed.activity.communication_us /= MICROSECOND;
    closed.activity.io_us /= MICROSECOND;
    closed.activity.synchronisation_us /= MICROSECOND;
    *ARRAY_ADD(&sums->closed) = closed;
}

void window_sums_begin_lane(struct window_sums *sums, uint64_t lane, nanoseconds start)
{
    if (!sums->has_origin)
        sums->origin = start;
    sums->has_origin = true;
    open_window(sums, class_of(advance(sums->origin, start) / TICK, WINDOW_BITS), lane);
}

static void spend(struct activity_row *activity, enum call_kind kind, nanoseconds time)
{
    if (kind != CALL_NONE)
        *(call_is_mpi(kind) ? &activity->communication_us
          : kind == CALL_IO ? &activity->io_us
                            : &activity->synchronisation_us) += time;
}

void window_sums_add(struct window_sums *sums, uint32_t fragment, enum call_kind kind,
                     nanoseconds start, nanoseconds end)
{
    nanoseconds counted = start;
    for (; end > sums->end; open_window(sums, sums->window + 1, sums->activity.lane)) {
        spend(&sums->activity, kind, sums->end - counted);
        counted = sums->end;
        close_window(sums);
    }
    spend(&sums->activity, kind, end - counted);
    sums->activity.meetings += call_is_meeting(kind);
    if (end - start >= TICK / 2 && end - start >= width(sums) / 2) {
        *ARRAY_ADD(&sums->outliers) =
            (struct outlier_row){fragment, start, (end - start) / MICROSECOND};
        return;
    }
    while (sums->by_fragment.count <= fragment)
        ARRAY_ADD(&sums->by_fragment)->count = 0;
    struct usage_row *usage = &sums->by_fragment.items[fragment];
    if (!usage->count++)
        *ARRAY_ADD(&sums->used) = fragment;
    usage->time_us += end - start;
}

void window_sums_end_lane(struct window_sums *sums)
{
    close_window(sums);
}

static int by_window(const void *a, const void *b)
{
    const struct lane_window *x = a, *y = b;
    return x->window != y->window ? ORDER(x->window, y->window)
                                  : ORDER(x->activity.lane, y->activity.lane);
}

bool window_sums_take(struct window_sums *sums, nanoseconds end, struct tables *tables,
                      nanoseconds *start)
{
    if (!sums->next_window)
        ARRAY_SORT(&sums->closed, by_window);
    tables->window.count = tables->activity.count = tables->usage.count = 0;
    *start = start_of(sums, sums->next_window);
    for (; sums->given < sums->closed.count &&
           tables->activity.count + tables->usage.count < ROWS_A_BLOCK;
         sums->next_window++) {
        struct window_row *window = ARRAY_ADD(&tables->window);
        window->length_us = advance(start_of(sums, sums->next_window),
                                    lesser(end, start_of(sums, sums->next_window + 1))) /
                            MICROSECOND;
        for (const struct lane_window *lane = &sums->closed.items[sums->given];
             sums->given < sums->closed.count && lane->window == sums->next_window;
             lane++, sums->given++) {
            *ARRAY_ADD(&tables->activity) = lane->activity;
            window->activities++;
            for (size_t i = 0; i < lane->activity.usages; i++)
                *ARRAY_ADD(&tables->usage) = sums->usages.items[lane->first_usage + i];
        }
    }
    return tables->window.count > 0;
}

void window_sums_free(struct window_sums *sums)
{
    free(sums->closed.items);
    free(sums->usages.items);
    free(sums->outliers.items);
    free(sums->by_fragment.items);
    free(sums->used.items);
}
