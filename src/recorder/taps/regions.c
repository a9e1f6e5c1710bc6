/* The taps through which programs mark regions: Rubato's own, and LIKWID's marker API. */
#include "recorder/next.h"
#include "recorder/region.h"
#include "recorder/tap.h"

#include <string.h>

static struct zone *region_named(const char *name, size_t length)
{
    return zone_named(ZONE_REGION, name, length, "");
}

static void mark(bool begins, const char *name, size_t length, uintptr_t frame)
{
    struct lane *lane = region_lane();
    if (lane)
        (begins ? region_begin : region_end)(lane, region_named(name, length), frame);
}

/* include/rubato/region.h and region.f90 look it up, so its arguments can never change. */
TAP void rubato_mark_region(int begins, const char *name, size_t length);
void rubato_mark_region(int begins, const char *name, size_t length)
{
    mark(begins, name, length, TAP_FRAME);
}

/* A program that looks for these with dlsym finds them even where there is no LIKWID. */
static int no_likwid(const char *tag)
{
    (void)tag;
    return 0;
}

static int forward(struct next *next, const char *tag)
{
    void *function = PEEK(next->function);
    if (!function) {
        function = next_definition(next->name, NULL);
        POST(next->function, function = function ? function : (void *)no_likwid);
    }
    return ((int (*)(const char *))function)(tag);
}

#define LIKWID_TAP(symbol)                        \
    static struct next next_##symbol = {#symbol}; \
    TAP int symbol(const char *tag);              \
    int symbol(const char *tag)

LIKWID_TAP(likwid_markerStartRegion)
{
    int result = forward(&next_likwid_markerStartRegion, tag);
    if (tag)
        mark(true, tag, strlen(tag), TAP_FRAME);
    return result;
}

LIKWID_TAP(likwid_markerStopRegion)
{
    if (tag)
        mark(false, tag, strlen(tag), TAP_FRAME);
    return forward(&next_likwid_markerStopRegion, tag);
}

LIKWID_TAP(likwid_markerResetRegion)
{
    struct lane *lane = tag ? region_lane() : NULL;
    if (lane)
        region_reset(lane, region_named(tag, strlen(tag)));
    return forward(&next_likwid_markerResetRegion, tag);
}
