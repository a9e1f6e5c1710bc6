#include "chart/ruler.h"

#include "base/array.h"

#include <stdio.h>

/* More labels than this crowd each other. */
static const double WANTED_TICKS = 8;

/* The share of the range left free at each end, so that no point sits on the frame. */
static const double MARGIN = 0.025;

/* Values closer than this share of their size are one value: labels could not tell them apart. */
static const double NARROWEST = 1e-9;

static struct tick *add_tick(struct ruler *ruler, double value)
{
    double place = ruler->logarithmic ? log2(value) : value;
    if (place < ruler->low || place > ruler->high || ruler->tick_count == MOST_TICKS)
        return NULL;
    struct tick *tick = &ruler->ticks[ruler->tick_count++];
    tick->value = value;
    return tick;
}

/* Uses the prefix that suits `size`, so that the labels of a linear axis share one. */
static void add_number(struct ruler *ruler, double value, double size)
{
    static const char *const PREFIXES[] = {"", " k", " M", " G", " T", " P", " E"};
    struct tick *tick = add_tick(ruler, value);
    if (!tick)
        return;
    size_t power = size < 1e4 || value == 0 ? 0 : (size_t)(log10(size) / 3);
    if (power >= COUNT_OF(PREFIXES))
        power = 0;
    snprintf(tick->label, sizeof tick->label, "%.12g%s", value / pow(1000, (double)power),
             PREFIXES[power]);
}

static void add_bytes(struct ruler *ruler, int exponent)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct tick *tick = add_tick(ruler, exp2(exponent));
    int power = exponent > 0 && exponent / 10 < (int)COUNT_OF(UNITS) ? exponent / 10 : 0;
    if (tick)
        snprintf(tick->label, sizeof tick->label, "%g %s", exp2(exponent - 10 * power),
                 UNITS[power]);
}

static void tick_linear(struct ruler *ruler)
{
    double rough = (ruler->high - ruler->low) / WANTED_TICKS;
    double decade = pow(10, floor(log10(rough)));
    double step = decade * (rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
    double first = floor(ruler->low / step);
    for (int i = 0; i < MOST_TICKS; i++)
        add_number(ruler, (first + i) * step + 0.0, fmax(-ruler->low, ruler->high));
}

static void tick_decades(struct ruler *ruler)
{
    double decades = (ruler->high - ruler->low) * log10(2);
    int stride = (int)ceil(decades / WANTED_TICKS);
    int first = (int)floor(ruler->low * log10(2) / stride) * stride;
    for (int exponent = first; exponent <= ruler->high * log10(2); exponent += stride) {
        double decade = pow(10, exponent);
        add_number(ruler, decade, decade);
        if (decades < 3) {
            add_number(ruler, 2 * decade, 2 * decade);
            add_number(ruler, 5 * decade, 5 * decade);
        }
    }
}

static void tick_powers_of_two(struct ruler *ruler)
{
    int stride = (int)ceil((ruler->high - ruler->low) / (1.5 * WANTED_TICKS));
    for (int exponent = (int)floor(ruler->low / stride) * stride; exponent <= ruler->high;
         exponent += stride)
        add_bytes(ruler, exponent);
}

static void fit_linear(struct ruler *ruler, bool from_zero, double least, double most)
{
    if (from_zero) {
        least = fmin(least, 0);
        most = fmax(most, 0);
    }
    double size = fmax(-least, most);
    if (size < 1e-290) {
        least = 0;
        most = 1;
    } else if (most - least < NARROWEST * size) {
        least -= size / 10;
        most += size / 10;
    }
    ruler->low = least - MARGIN * (most - least);
    ruler->high = most + MARGIN * (most - least);
    tick_linear(ruler);
}

static void fit_logarithmic(struct ruler *ruler, enum chart_scale scale, double least, double most)
{
    static const double SHORTEST = 2.7; /* in octaves: any such range holds two ticks */
    double octaves = log2(most) - log2(least);
    double margin = fmax(MARGIN * octaves, (SHORTEST - octaves) / 2);
    ruler->logarithmic = true;
    ruler->low = log2(least) - margin;
    ruler->high = log2(most) + margin;
    if (scale == CHART_LOG_BYTES)
        tick_powers_of_two(ruler);
    else
        tick_decades(ruler);
}

struct ruler ruler_fit(const struct chart_axis *axis, double least, double most)
{
    struct ruler ruler = {0};
    if (least > most)
        least = most = axis->scale != CHART_LINEAR;
    if (axis->scale == CHART_LINEAR)
        fit_linear(&ruler, axis->from_zero, least, most);
    else
        fit_logarithmic(&ruler, axis->scale, least, most);
    return ruler;
}

void ruler_stretch(struct ruler *ruler, double low_pixel, double high_pixel)
{
    ruler->origin = low_pixel;
    ruler->slope = (high_pixel - low_pixel) / (ruler->high - ruler->low);
}
