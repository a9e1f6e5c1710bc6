/* The page's plots of samples. Each is a grid of cells, which hold the last layer to reach them. */
#include "base/memory.h"
#include "views/json_values.h"
#include "views/sample_pictures.h"

enum {
    COLUMNS = 240,
    ROWS = 100,
};

struct scale {
    bool logarithmic;
    double low, high; /* powers of ten if it is */
};

/* NaN for what the axis cannot show. */
static double along(bool logarithmic, double value)
{
    return fabs(value) > 1e300 ? NAN : !logarithmic ? value : value > 0 ? log10(value) : NAN;
}

static struct scale scale_of(const struct picture *picture, const series_list *series)
{
    bool logarithmic = picture->logarithmic;
    double least = logarithmic ? INFINITY : 0, most = 0;
    FOR_EACH (layer, &picture->layers) {
        for (size_t i = layer->first; i < layer->end; i++)
            FOR_EACH (point, &series->items[i].points) {
                bool shown = fabs(point->value) <= 1e300 && (!logarithmic || point->value > 0);
                least = shown && point->value < least ? point->value : least;
                most = shown && point->value > most ? point->value : most;
            }
    }
    struct scale scale = {logarithmic, least, most};
    if (logarithmic)
        scale = (struct scale){true, floor(log10(least)), log10(most)};
    if (!(scale.high > scale.low))
        scale.high = scale.low + 1;
    return scale;
}

/* Pairs of a layer's number plus one, or 0, and a count of cells; up each column in turn. */
static json_t *runs_of(const uint32_t *cells)
{
    json_t *runs = json_array();
    for (size_t first = 0, end; first < (size_t)COLUMNS * ROWS; first = end) {
        for (end = first + 1; end < (size_t)COLUMNS * ROWS && cells[end] == cells[first];)
            end++;
        json_array_append_new(runs, whole(cells[first]));
        json_array_append_new(runs, whole(end - first));
    }
    return runs;
}

static size_t cell_at(double share, size_t cells)
{
    double place = share * (double)(cells - 1) + 0.5;
    return place > 0 ? place < (double)cells ? (size_t)place : cells - 1 : 0;
}

static json_t *plot_of(struct words *words, const struct picture *picture,
                       const series_list *series)
{
    struct scale scale = scale_of(picture, series);
    uint32_t *cells = memory_zeroed((size_t)COLUMNS * ROWS, sizeof *cells);
    FOR_EACH (layer, &picture->layers) {
        for (size_t i = layer->first; i < layer->end; i++)
            FOR_EACH (point, &series->items[i].points) {
                double height =
                    (along(scale.logarithmic, point->value) - scale.low) / (scale.high - scale.low);
                if (!isnan(height))
                    cells[cell_at(point->time_s / words->study->wall_s, COLUMNS) * ROWS +
                          cell_at(height, ROWS)] = (uint32_t)(layer - picture->layers.items) + 1;
            }
    }
    json_t *runs = runs_of(cells);
    free(cells);
    return OBJECT({"title", text(picture->title)}, {"measure", text(picture->measure)},
                  {"caveats", text(picture->caveats)},
                  {"logarithmic", json_boolean(scale.logarithmic)}, {"low", real(scale.low)},
                  {"high", real(scale.high)},
                  {"layers", MAP(layer, &picture->layers, text(layer->name))}, {"runs", runs});
}

static json_t *plots_of(struct words *words, bool rates)
{
    series_list series = series_gather(words->study, (struct series_choice){rates, -1});
    picture_list pictures = pictures_plan(words, &series, rates);
    json_t *plots = json_array();
    FOR_EACH (picture, &pictures)
        if (picture->name || pictures.count > 2) /* one event is all */
            json_array_append_new(plots, plot_of(words, picture, &series));
    pictures_free(&pictures);
    series_free(&series);
    return plots;
}

static json_t *row_of(struct words *words, const struct sampled_event *event)
{
    return OBJECT({"request", text(event->request)}, {"count", whole(event->samples)},
                  {"outcome", text(words_outcome(words, event))},
                  {"remark", text(event->samples ? words_caveats(words, event) : event->refusal)});
}

json_t *sampling_page(struct words *words)
{
    if (!words->study->sampled.count)
        return json_null();
    return OBJECT({"columns", whole(COLUMNS)}, {"rows", whole(ROWS)},
                  {"events", MAP(event, &words->study->sampled, row_of(words, event))},
                  {"values", plots_of(words, false)}, {"rates", plots_of(words, true)});
}
