/*
 * The model as a Python module. A formula holds for one class of sizes, such as the multiples of 8
 * from 24 up, so the function is counted again at each neighbouring size that no formula covers
 * yet.
 */
#include "cli/command.h"
#include "cli/model/answer.h"
#include "model/formula.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME_PART "share/rubato/model_frame.py"

enum {
    MOST_PIECES = 1000,
    LONGEST_SEARCH_S = 3, /* of processor time */
    LARGE = 1 << 20,
    MOST_NEIGHBOURS = 1024,
};

struct piece {
    int64_t values[MOST_PARAMETERS];
    struct count count;
};

struct atlas {
    struct answer *answer;
    ARRAY(struct piece) pieces;
    clock_t deadline;
    bool is_whole;
};

static void visit(struct atlas *atlas, struct piece piece)
{
    struct answer *answer = atlas->answer;
    for (size_t i = atlas->pieces.count; i--;)
        if (count_holds(&atlas->pieces.items[i].count, piece.values))
            return;
    if (atlas->pieces.count == MOST_PIECES || clock() > atlas->deadline) {
        atlas->is_whole = false;
        return;
    }
    answer->given.count = 0;
    FOR_EACH (parameter, &answer->model.inputs.parameters)
        if (parameter->meaning != MEANS_SHARE)
            *ARRAY_ADD(&answer->given) =
                (struct given){parameter->name, NAN,
                               piece.values[parameter - answer->model.inputs.parameters.items]};
    struct error error;
    bool done = model_count(&answer->model, &piece.count, &error);
    if (done)
        *ARRAY_ADD(&atlas->pieces) = piece;
    else
        count_free(&piece.count);
}

/* Large sizes of every remainder come first, since the small ones may use up the budget. */
static void explore(struct atlas *atlas, bool with_small)
{
    for (size_t number = 0; atlas->is_whole && number < atlas->pieces.count; number++)
        for (size_t i = 0; i < atlas->answer->model.inputs.parameters.count; i++) {
            struct piece next = atlas->pieces.items[number];
            struct range range = next.count.ranges[i];
            wide count =
                range.period + (with_small && range.has_low && range.low > 0 ? range.low : 0);
            for (int64_t k = 0;
                 range.matters && atlas->is_whole && k < count && k < MOST_NEIGHBOURS; k++) {
                next.values[i] = (with_small ? 0 : LARGE) + k;
                visit(atlas, next);
            }
        }
}

static void write_defaults(struct answer *answer, FILE *out)
{
    fputs("DEFAULTS = {", out);
    FOR_EACH (parameter, &answer->model.inputs.parameters) {
        fprintf(out, "\"%s\": ", answer_keep(answer, formula_identifier(parameter->name)));
        if (!parameter->is_known)
            fputs("None, ", out);
        else if (isnan(parameter->fraction))
            fprintf(out, "%lld, ", (long long)parameter->whole);
        else
            fprintf(out, "%.15g, ", parameter->fraction);
    }
    fputs("}\n", out);
}

static void write_piece(struct answer *answer, const struct count *count, FILE *out)
{
    struct costs costs = breakdown_total(count);
    fprintf(out, "    (\n        \"%s\",\n",
            answer_keep(answer, formula_domain(&answer->model, count, true)));
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        const char *formula =
            answer_keep(answer, formula_text(&answer->model, costs.of[quantity], true));
        fprintf(out, "        \"%s\",\n", formula ? formula : "None");
    }
    fputs("    ),\n", out);
}

static bool copy_frame(FILE *out, struct error *error)
{
    char *path = command_part(FRAME_PART), line[256];
    FILE *frame = fopen(path, "re");
    bool done = frame || error_set(error, "cannot read %s: %m", path);
    while (frame && fgets(line, sizeof line, frame))
        fputs(line, out);
    if (frame)
        fclose(frame);
    free(path);
    return done;
}

bool answer_export(struct answer *answer, const char *path, bool *is_whole, struct error *error)
{
    FILE *out = fopen(path, "we");
    if (!out)
        return error_set(error, "cannot write %s: %m", path);
    bool done = copy_frame(out, error);
    fprintf(out, "\n\nFUNCTION = \"%s\"\nKEYS = [",
            answer_keep(answer, formula_identifier(answer->function)));
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        fprintf(out, "\"%s\", ", QUANTITY_ROWS[quantity].key);
    fputs("]\n", out);
    write_defaults(answer, out);

    struct atlas atlas = {answer, .deadline = clock() + LONGEST_SEARCH_S * CLOCKS_PER_SEC,
                          .is_whole = true};
    struct piece first = {0};
    FOR_EACH (parameter, &answer->model.inputs.parameters)
        first.values[parameter - answer->model.inputs.parameters.items] = parameter->whole;
    visit(&atlas, first);
    explore(&atlas, false);
    explore(&atlas, true);
    *is_whole = atlas.is_whole;
    fputs("PIECES = [\n", out);
    FOR_EACH (piece, &atlas.pieces) {
        write_piece(answer, &piece->count, out);
        count_free(&piece->count);
    }
    fputs("]\n", out);
    free(atlas.pieces.items);
    bool failed = ferror(out);
    return (fclose(out) || failed) && done ? error_set(error, "cannot write %s: %m", path) : done;
}
