#include "base/statistics.h"

#include <math.h>

void samples_add(sample_list *samples, double value, double weight)
{
    if (weight > 0 && isfinite(value))
        *ARRAY_ADD(samples) = (struct sample){value, weight};
}

static int by_value(const void *a, const void *b)
{
    return ORDER(((const struct sample *)a)->value, ((const struct sample *)b)->value);
}

double samples_quantile(sample_list *samples, double share)
{
    ARRAY_SORT(samples, by_value);
    double total = 0;
    FOR_EACH (sample, samples)
        total += sample->weight;
    double below = 0;
    FOR_EACH (sample, samples) {
        below += sample->weight;
        if (below >= share * total)
            return sample->value;
    }
    return NAN;
}

double samples_mean_below(const sample_list *samples, double limit)
{
    double sum = 0;
    double weight = 0;
    FOR_EACH (sample, samples) {
        if (sample->value <= limit) {
            sum += sample->value * sample->weight;
            weight += sample->weight;
        }
    }
    return weight > 0 ? sum / weight : NAN;
}

double interval_overlap(struct interval a, struct interval b)
{
    return fmax(0, fmin(a.end, b.end) - fmax(a.start, b.start));
}

double interval_likeness(struct interval a, struct interval b)
{
    double shared = interval_overlap(a, b);
    return shared > 0 ? shared / (fmax(a.end, b.end) - fmin(a.start, b.start)) : 0;
}
