/* Kernels over growing sizes, which shows what each cache delivers. */
#include "base/memory.h"
#include "base/progress.h"
#include "bench/room.h"
#include "chart/chart.h"
#include "cli/bench/session.h"

#include <string.h>

enum {
    SMALLEST_BYTES = 4096, /* for each thread */
};

struct sweep {
    struct session *session;
    const struct work_group *group;
    ARRAY(uint64_t) sizes;
    struct rate *rates; /* by kernel, then by size */
};

static const struct rate *curve(const struct sweep *sweep, const struct trial *trial)
{
    return sweep->rates +
           (size_t)(trial - sweep->session->request.trials.items) * sweep->sizes.count;
}

/* Powers of two and the sizes halfway between, up to the group's own. */
static void choose_sizes(struct sweep *sweep)
{
    uint64_t last = sweep->group->bytes;
    for (uint64_t size = SMALLEST_BYTES * sweep->group->cpus.count; size < last; size *= 2) {
        *ARRAY_ADD(&sweep->sizes) = size;
        if (size / 2 * 3 < last)
            *ARRAY_ADD(&sweep->sizes) = size / 2 * 3;
    }
    *ARRAY_ADD(&sweep->sizes) = last;
}

static bool measure_curves(struct sweep *sweep)
{
    struct rate *rate = sweep->rates;
    progress_begin("Measuring", sweep->session->request.trials.count * sweep->sizes.count);
    FOR_EACH (trial, &sweep->session->request.trials) {
        FOR_EACH (size, &sweep->sizes) {
            struct work_group group = *sweep->group;
            group.bytes = *size;
            if (!measure_group(trial, group, rate, &sweep->session->error))
                return false;
            rate++;
            progress_advance(1);
        }
    }
    progress_end();
    return true;
}

static const char *level_of(const struct sweep *sweep, uint64_t bytes)
{
    return say_level(&sweep->session->words,
                     room_level(sweep->session->topology, &sweep->group->cpus, bytes));
}

/* As -t would take it, with the suffixes that set it apart from the usual variant. */
static const char *curve_name(struct words *words, struct variant variant)
{
    bool narrow = variant.set != set_widest() && variant.kernel != KERNEL_LATENCY;
    return words_format(words, "%s%s%s%s%s", KERNELS[variant.kernel].name,
                        variant.precision == PRECISION_SINGLE ? "_sp" : "",
                        variant.nontemporal ? "_mem" : "", narrow ? "_" : "",
                        narrow ? SETS[variant.set].name : "");
}

static const char *heading(struct words *words, struct variant variant)
{
    return words_format(words, "%s %s", curve_name(words, variant), headline_unit(variant.kernel));
}

static void print_table(const struct sweep *sweep)
{
    struct session *session = sweep->session;
    struct words *words = &session->words;
    FOR_EACH (trial, &session->request.trials)
        printf("%s: %s   %s\n", curve_name(words, trial->variant),
               KERNELS[trial->variant.kernel].formula, say_variant(words, trial->variant));
    printf("%s\n\n%8s  %-7s", say_threads(session, &sweep->group->cpus), "Size", "Fits in");
    FOR_EACH (trial, &session->request.trials)
        printf("  %s", heading(words, trial->variant));
    for (size_t i = 0; i < sweep->sizes.count; i++) {
        uint64_t size = sweep->sizes.items[i];
        printf("\n%8s  %-7s", words_bytes(words, size), level_of(sweep, size));
        FOR_EACH (trial, &session->request.trials)
            printf("  %*s", (int)strlen(heading(words, trial->variant)),
                   say_figure(words, headline_of(&curve(sweep, trial)[i])));
    }
    putchar('\n');
}

static json_t *json_curve(const struct sweep *sweep, const struct trial *trial)
{
    json_t *points = json_array();
    for (size_t i = 0; i < sweep->sizes.count; i++) {
        const struct rate *rate = &curve(sweep, trial)[i];
        json_t *point = OBJECT({"fits_in", text(level_of(sweep, rate->size_bytes))});
        json_array_append_new(points, json_rate(point, rate));
    }
    return EXTEND(json_variant(trial->variant), {"points", points});
}

static size_t mark_caches(const struct sweep *sweep, struct chart_mark *marks)
{
    size_t count = 0;
    for (unsigned level = 1; level <= MOST_LEVELS; level++) {
        uint64_t bytes = room_in_caches(sweep->session->topology, &sweep->group->cpus, level);
        if (bytes)
            marks[count++] =
                (struct chart_mark){say_level(&sweep->session->words, level), (double)bytes};
    }
    return count;
}

static bool plot(const struct sweep *sweep)
{
    struct session *session = sweep->session;
    struct words *words = &session->words;
    size_t curves = session->request.trials.count, sizes = sweep->sizes.count;
    struct chart_point *points = memory_zeroed(curves * sizes, sizeof *points);
    struct chart_series *series = memory_zeroed(curves, sizeof *series);
    for (size_t i = 0; i < curves * sizes; i++)
        points[i] =
            (struct chart_point){(double)sweep->rates[i].size_bytes, headline_of(&sweep->rates[i])};
    for (size_t i = 0; i < curves; i++)
        series[i] = (struct chart_series){curve_name(words, sweep->rates[i * sizes].variant),
                                          points + i * sizes, sizes};
    enum kernel kernel = sweep->rates[0].variant.kernel;
    const char *what = kernel == KERNEL_LATENCY     ? "Load latency"
                       : kernel == KERNEL_PEAKFLOPS ? "Arithmetic rate"
                                                    : "Bandwidth";
    struct chart_mark marks[MOST_LEVELS];
    struct chart chart = {
        words_format(words, "%s by size of the data", what),
        words_format(words, "%s   %s", say_threads(session, &sweep->group->cpus),
                     session->topology->model),
        {"all arrays together", CHART_LOG_BYTES},
        {headline_unit(kernel), kernel == KERNEL_LATENCY ? CHART_LOG : CHART_LINEAR, true},
        series,
        curves,
        marks,
        mark_caches(sweep, marks),
    };
    bool written = chart_write(&chart, session->request.path, &session->error);
    free(series);
    free(points);
    return written;
}

bool sweep_run(struct session *session)
{
    const struct request *request = &session->request;
    struct sweep sweep = {session, &session->groups.items[0]};
    choose_sizes(&sweep);
    sweep.rates = memory_zeroed(request->trials.count * sweep.sizes.count, sizeof *sweep.rates);
    bool done = measure_curves(&sweep);
    if (done && request->json)
        json_print(OBJECT({"cpus", json_cpus(&sweep.group->cpus)},
                          {"curves", MAP(trial, &request->trials, json_curve(&sweep, trial))}),
                   stdout);
    else if (done)
        print_table(&sweep);
    done = done && (!request->path || plot(&sweep));
    free(sweep.rates);
    free(sweep.sizes.items);
    return done;
}
