#include "views/strip.h"

#include "base/units.h"

#include <math.h>

enum {
    MOST_SLICES = 64,
    FEWEST_SLICES = 16,
    LABEL = 12,
    MOST_ROWS = 8
};

/* In ASCII, since reports end up in batch logs and mail. The first that applies is drawn. */
static const struct level {
    double held;
    char mark;
    const char *colour;
} LEVELS[] = {{0.35, '#', "\033[31m"}, {0.1, '+', "\033[33m"}};

/* Computation below this share of its quiet speed is drawn, even with no disturbance. */
static const double SLOW = 0.8;

/* A row of several ranks shows the worst of them, so one slow rank in thousands still shows. */
static void print_slice(const struct study *study, size_t first, size_t end, struct interval when,
                        bool colour, FILE *out)
{
    struct performance worst = {.computation = 1};
    for (size_t rank = first; rank < end; rank++) {
        struct performance performance = study_performance(study, rank, when);
        worst.present |= performance.present;
        worst.held = fmax(worst.held, performance.held);
        if (performance.computation_covered_s > (when.end - when.start) / 4)
            worst.computation = fmin(worst.computation, performance.computation);
    }
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++) {
        if (worst.held >= LEVELS[i].held) {
            fprintf(out, "%s%c%s", colour ? LEVELS[i].colour : "", LEVELS[i].mark,
                    colour ? "\033[0m" : "");
            return;
        }
    }
    fputc(!worst.present ? ' ' : worst.computation < SLOW ? '-' : '.', out);
}

static const char *label_of(struct words *words, size_t first, size_t end)
{
    if (!words->study->uses_mpi && words->study->ranks.count == 1)
        return "program";
    if (end == first + 1)
        return words_format(words, "rank %s", words_rank(words, first));
    return words_format(words, words->study->ranks.count > 100 ? "%s-%s" : "ranks %s-%s",
                        words_rank(words, first), words_rank(words, end - 1));
}

void strip_print(struct words *words, size_t width, bool colour, FILE *out)
{
    const struct study *study = words->study;
    int slices = (int)lesser(MOST_SLICES, greater(FEWEST_SLICES, advance(LABEL, width)));
    size_t ranks = study->ranks.count;
    if (!ranks || !(study->wall_s > 0))
        return;
    size_t per_row = (ranks + MOST_ROWS - 1) / MOST_ROWS;
    const char *end = words_moment(words, study->wall_s);
    fprintf(out, "\n%-12s0%*s\n", "", slices - 1, end);
    for (size_t first = 0; first < ranks; first += per_row) {
        size_t last = lesser(first + per_row, ranks);
        fprintf(out, "%-11s ", label_of(words, first, last));
        for (int slice = 0; slice < slices; slice++)
            print_slice(study, first, last,
                        (struct interval){study->wall_s * slice / slices,
                                          study->wall_s * (slice + 1) / slices},
                        colour, out);
        fputc('\n', out);
    }
    fprintf(out, "%-12s. %s   - slower   + held up   # held up for over a third\n", "",
            study->imported_from ? "usual speed" : "undisturbed");
}
