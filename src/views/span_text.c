#include "views/span.h"

#include <math.h>

enum {
    MOST_PARTS = 10
};

static const char *ratio(struct words *words, double value)
{
    return isfinite(value) ? words_format(words, "%.*f", value < 10 ? 2 : value < 100, value) : "-";
}

static const char *name_of(const struct sheet *sheet, const struct span *span, size_t part)
{
    return span_part_name(sheet->words, &span->history->parts.items[part]);
}

static const char *description_of(const struct sheet *sheet, const struct span *span, size_t number)
{
    const struct task_part *part = &span->history->parts.items[number];
    const char *what = part->kind == PART_SERIAL     ? "code outside tasks"
                       : part->kind == PART_FUNCTION ? "function"
                       : part->kind == PART_REGION   ? "region"
                                                     : part->name;
    if (part->location.function && !part->location.line)
        what = words_format(sheet->words, "%s in %s", what, part->location.function);
    return words_format(sheet->words, "%s (%s)", name_of(sheet, span, number), what);
}

static void print_verdict(const struct sheet *sheet, const struct span *span)
{
    struct words *words = sheet->words;
    const struct task_history *history = span->history;
    fprintf(sheet->out, "%s\n\n%sParallelism %s%s%s: %s of work, a span of %s, %s.\n",
            sheet_title(sheet), sheet->bold, ratio(words, span->parallelism),
            span_is_doubtful(span) ? ", in doubt" : "", sheet->plain,
            words_duration(words, span->work_s), words_duration(words, span->span_s),
            words_plural(words, span->tasks, "task"));
    if (history->measure != MEASURE_TIME)
        fprintf(sheet->out, "Work is %s, shown as time at their mean rate.\n",
                work_measure_name(history->measure));
    if (sheet->study->ranks.count > 1 && history->rank < sheet->study->ranks.count)
        fprintf(sheet->out, "These are the tasks of rank %s.\n", words_rank(words, history->rank));
    if (history->first_zone == 1)
        sheet_wrap(sheet, "",
                   "No tasks were seen. Rubato follows OpenMP and oneTBB where they are shared "
                   "libraries, and runtimes that use rubato/task.h.");
}

static void print_caveats(const struct sheet *sheet, const struct span *span, bool unsupported)
{
    for (size_t kind = 0; kind < CAVEAT_KINDS; kind++) {
        const struct caveat_row *row = &CAVEAT_ROWS[kind];
        const char *where = "";
        size_t count = 0, named = 0;
        FOR_EACH (part, &span->order) {
            if (!(span->parts[*part].caveats >> kind & 1))
                continue;
            count++;
            if (*part && named++ < sheet_shown(sheet, SIZE_MAX, 3))
                where = words_format(sheet->words, "%s%s%s", where, *where ? ", " : " at ",
                                     name_of(sheet, span, *part));
        }
        if (named > sheet_shown(sheet, named, 3))
            where = words_format(sheet->words, "%s and %zu more", where, named - 3);
        if (count && row->is_unsupported == unsupported)
            sheet_wrap(sheet, unsupported ? "Unsupported: " : "Assumed: ",
                       words_format(sheet->words, "%s%s. %s", row->name, where, row->words));
    }
}

static void print_parts(const struct sheet *sheet, const struct span *span)
{
    struct words *words = sheet->words;
    static const char ROW[] = "%s%8s %9s %9s %12s %11s  %s%s\n";
    fputc('\n', sheet->out);
    fprintf(sheet->out, ROW, sheet->bold, "Critical", "Work", "Span", "Parallelism", "Tasks",
            "Where", sheet->plain);
    for (size_t i = 0; i < sheet_shown(sheet, span->order.count, MOST_PARTS); i++) {
        const struct part_figures *part = &span->parts[span->order.items[i]];
        fprintf(sheet->out, ROW, "", words_percent(words, part->critical_s / span->span_s),
                words_duration(words, part->work_s), words_duration(words, part->span_s),
                ratio(words, part->work_s / part->span_s),
                part->tasks ? words_count(words, part->tasks) : "-",
                description_of(sheet, span, span->order.items[i]), "");
    }
    sheet_rest(sheet, span->order.count, MOST_PARTS);
    FOR_EACH (number, &span->order) {
        const struct part_figures *part = &span->parts[*number];
        if (span_is_too_fine(part))
            sheet_wrap(sheet, "Too small: ",
                       words_format(words,
                                    "the tasks of %s work for %s each, less than a spawn costs. "
                                    "Stop the recursion sooner, or give each task more to do.",
                                    name_of(sheet, span, *number),
                                    words_duration(words, part->work_s / (double)part->tasks)));
    }
}

static void print_speed_ups(const struct sheet *sheet, const struct span *span,
                            const number_list *cores)
{
    fprintf(sheet->out, "\n%s%-17s", sheet->bold, "Cores");
    FOR_EACH (count, cores)
        fprintf(sheet->out, " %6zu", *count);
    fprintf(sheet->out, "%s\n%-17s", sheet->plain, "Speed-up at most");
    FOR_EACH (count, cores)
        fprintf(sheet->out, " %6s", ratio(sheet->words, span_speed_up(span, *count).most));
    fprintf(sheet->out, "\n%-17s", "         at least");
    FOR_EACH (count, cores)
        fprintf(sheet->out, " %6s", ratio(sheet->words, span_speed_up(span, *count).least));
    fputc('\n', sheet->out);
}

static void print_candidates(const struct sheet *sheet, const struct span *span)
{
    bool is_on_curve = false;
    fprintf(sheet->out, "\nThe program's parallelism if one part were more parallel:\n%s",
            sheet->bold);
    for (size_t point = 0; point < CURVE_POINTS; point++) {
        fprintf(sheet->out, "%7gx", CURVE_FACTORS[point]);
        is_on_curve |= CURVE_FACTORS[point] == span->request.factor;
    }
    if (!is_on_curve)
        fprintf(sheet->out, "%7gx", span->request.factor);
    fprintf(sheet->out, "  Part%s\n", sheet->plain);
    FOR_EACH (candidate, &span->candidates) {
        for (size_t point = 0; point < CURVE_POINTS; point++)
            fprintf(sheet->out, "%8s", ratio(sheet->words, candidate->parallelisms[point]));
        if (!is_on_curve)
            fprintf(sheet->out, "%8s", ratio(sheet->words, candidate->parallelism));
        fprintf(sheet->out, "  %s\n", description_of(sheet, span, candidate->part));
    }
    if (span->candidates.count && !span->candidates.items[0].part &&
        span->history->first_zone == span->history->parts.count)
        sheet_wrap(sheet, "Try: ",
                   "record with --function, or mark regions, to see which serial code it is.");
}

static void print_what_if(const struct sheet *sheet, const struct span *span,
                          const struct what_if *what_if, const char *opening)
{
    fprintf(sheet->out, "\n%s%sParallelism %s%s, with a span of %s, if\n", sheet->bold, opening,
            ratio(sheet->words, what_if->parallelism), sheet->plain,
            words_duration(sheet->words, what_if->span_s));
    for (size_t part = 0; part < span->history->parts.count; part++)
        if (what_if->factors[part] != 1)
            fprintf(sheet->out, "  %s were %g times as parallel\n",
                    description_of(sheet, span, part), what_if->factors[part]);
}

static void print_plan(const struct sheet *sheet, const struct span *span)
{
    double target = span->request.target;
    if (span->parallelism >= target)
        fprintf(sheet->out, "\nThe parallelism is already above %g.\n", target);
    else
        print_what_if(sheet, span, &span->plan,
                      span->plan.parallelism >= target
                          ? ""
                          : words_format(sheet->words, "%g takes a greater --factor. ", target));
}

void span_text(const struct sheet *sheet, const struct span *span, const number_list *cores)
{
    print_verdict(sheet, span);
    print_caveats(sheet, span, true);
    print_parts(sheet, span);
    print_speed_ups(sheet, span, cores);
    if (span->asked.factors)
        print_what_if(sheet, span, &span->asked, "");
    if (span->plan.factors)
        print_plan(sheet, span);
    if (!span->asked.factors && !span->plan.factors)
        print_candidates(sheet, span);
    print_caveats(sheet, span, false);
}
