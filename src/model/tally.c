#include "model/tally.h"

#include <math.h>
#include <stdlib.h>

void tally_count(struct tally *tally, struct entry entry)
{
    for (size_t i = tally->entries.count; i--;) {
        struct entry *old = &tally->entries.items[i];
        if (old->block == entry.block && old->measure == entry.measure &&
            old->import == entry.import) {
            old->amount = poly_add(old->amount, entry.amount);
            old->pending += entry.pending;
            return;
        }
    }
    *ARRAY_ADD(&tally->entries) = entry;
}

static poly least(poly a, poly b)
{
    return poly_sample(b) < poly_sample(a) ? b : a;
}

static poly most(poly a, poly b)
{
    return poly_sample(b) > poly_sample(a) ? b : a;
}

void tally_touch(struct tally *tally, struct span span)
{
    FOR_EACH (old, &tally->spans)
        if (old->object == span.object && old->is_store == span.is_store) {
            old->low = least(old->low, span.low);
            old->high = most(old->high, span.high);
            old->bytes = poly_add(old->bytes, span.bytes);
            return;
        }
    *ARRAY_ADD(&tally->spans) = span;
}

poly entry_total(const struct entry *entry)
{
    return poly_plus(entry->amount, entry->pending);
}

void tally_add(struct tally *tally, struct tally *part, poly weight)
{
    FOR_EACH (entry, &part->entries)
        tally_count(tally, (struct entry){entry->block, entry->measure, entry->import,
                                          poly_multiply(entry_total(entry), weight)});
    FOR_EACH (span, &part->spans)
        tally_touch(tally, *span);
    tally_free(part);
}

poly span_footprint(const struct span *span)
{
    return least(poly_subtract(span->high, span->low), span->bytes);
}

double tally_footprint(const struct tally *tally)
{
    double total = 0;
    FOR_EACH (span, &tally->spans) {
        double own = (double)poly_sample(span_footprint(span)), loaded = 0;
        FOR_EACH (other, &tally->spans)
            if (span->is_store && !other->is_store && other->object == span->object)
                loaded = (double)poly_sample(span_footprint(other));
        total += fmax(own - loaded, 0);
    }
    return total;
}

/* A cache that holds one iteration keeps what the next shares with it, so each byte misses once. */
static void miss_once(struct tally *tally, unsigned cache)
{
    FOR_EACH (entry, &tally->entries)
        if (entry->measure >= FIRST_TRAFFIC && (entry->measure - FIRST_TRAFFIC) / 2 == cache)
            entry->amount = poly_constant(0);
    FOR_EACH (span, &tally->spans)
        tally_count(tally, (struct entry){NULL, FIRST_TRAFFIC + 2 * cache + span->is_store, NULL,
                                          span_footprint(span)});
}

void tally_sum(struct tally *tally, unsigned counter, poly last, const double *caches)
{
    double iteration = tally_footprint(tally);
    FOR_EACH (entry, &tally->entries) {
        entry->amount = poly_sum(entry_total(entry), counter, last);
        entry->pending = 0;
    }
    FOR_EACH (span, &tally->spans) {
        span->low = least(poly_coefficient(span->low, counter, 0),
                          poly_substitute(span->low, counter, last));
        span->high = most(poly_coefficient(span->high, counter, 0),
                          poly_substitute(span->high, counter, last));
        span->bytes = poly_sum(span->bytes, counter, last);
    }
    for (unsigned cache = 0; cache < CACHES; cache++)
        if (iteration <= caches[cache])
            miss_once(tally, cache);
}

void tally_free(struct tally *tally)
{
    free(tally->entries.items);
    free(tally->spans.items);
    *tally = (struct tally){0};
}
