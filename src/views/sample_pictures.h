/* Which pictures the samples of a run make: one of all events, then one for each event's name. */
#pragma once

#include "views/sampling.h"

/* Adjacent series that are drawn alike, under one name. */
struct picture_layer {
    const char *name;
    size_t first, end;
};

struct picture {
    const char *name;  /* of the event, or null for all */
    const char *title; /* printable, like those below */
    const char *measure, *caveats;
    bool logarithmic;
    size_t points;
    ARRAY(struct picture_layer) layers;
};

typedef ARRAY(struct picture) picture_list;

/* There are none without series. */
picture_list pictures_plan(struct words *words, const series_list *series, bool rates);
void pictures_free(picture_list *pictures);
