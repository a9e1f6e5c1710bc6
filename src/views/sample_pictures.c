#include "views/sample_pictures.h"

#include <stdlib.h>
#include <string.h>

static struct picture *picture_of(struct words *words, picture_list *pictures,
                                  const struct sampled_event *event, bool rates)
{
    FOR_EACH (picture, pictures)
        if (picture->name && !strcmp(picture->name, event->name))
            return picture;
    struct picture *picture = ARRAY_ADD(pictures);
    *picture = (struct picture){event->name, words_format(words, "%s", event->name),
                                words_measure(words, event, rates), ""};
    return picture;
}

/* Begins an event's part in both of its pictures. */
static void add_event(struct words *words, struct picture *all, struct picture *own,
                      const struct sampled_event *event, size_t first)
{
    const char *caveats = words_caveats(words, event);
    if (caveats[0])
        own->caveats = words_format(words, "%s%s%s: %s", own->caveats, own->caveats[0] ? ". " : "",
                                    event->frequency, caveats);
    const char *name = words_format(words, "%s%s%s%s", event->request, event->unit[0] ? " (" : "",
                                    event->unit, event->unit[0] ? ")" : "");
    *ARRAY_ADD(&all->layers) = (struct picture_layer){
        event->estimated ? words_format(words, "%s, estimated", name) : name, first};
}

picture_list pictures_plan(struct words *words, const series_list *series, bool rates)
{
    picture_list pictures = {0};
    if (!series->count)
        return pictures;
    struct picture all = {.title = "All counters",
                          .measure = rates ? "count a second, or value" : "count so far, or value",
                          .logarithmic = series_need_logarithms(series)};
    all.caveats = all.logarithmic ? "The axis is logarithmic, so zeros are left out" : "";
    ARRAY_ADD(&pictures);
    for (size_t i = 0; i < series->count; i++) {
        const struct sample_series *each = &series->items[i];
        const struct sampled_event *event = &words->study->sampled.items[each->event];
        struct picture *own = picture_of(words, &pictures, event, rates);
        if (!i || each[-1].event != each->event)
            add_event(words, &all, own, event, i);
        all.layers.items[all.layers.count - 1].end = i + 1;
        all.points += each->points.count;
        *ARRAY_ADD(&own->layers) = (struct picture_layer){words_series(words, each), i, i + 1};
        own->points += each->points.count;
    }
    pictures.items[0] = all;
    return pictures;
}

void pictures_free(picture_list *pictures)
{
    FOR_EACH (picture, pictures)
        free(picture->layers.items);
    free(pictures->items);
}
