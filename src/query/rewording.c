#include "query/rewording.h"

#include "base/memory.h"
#include "query/functions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DECIMALS = 9
};

/*
 * What takes the place of an aggregate. `measured` serves if a formula gives the argument: then
 * @n counts it, @r counts its reals, @s sums it, and @l and @m are its least and most. Otherwise
 * `weighted` does, where @x is the arguments and @w the number of rows. @f is any FILTER.
 */
static const struct aggregate {
    const char *name, *measured, *weighted;
} AGGREGATES[] = {
    {"count", "coalesce(sum(@n)@f, 0)", "coalesce(sum(iif((@x) IS NULL, 0, @w))@f, 0)"},
    {"sum", "sum(CASE WHEN @r THEN @s WHEN @n THEN CAST(@s AS INTEGER) END)@f",
     "sum(" WEIGHTED "times(@x, @w))@f"},
    {"total", "total(@s)@f", "total(CAST(@x AS REAL) * @w)@f"},
    {"avg", "(total(@s)@f / sum(@n)@f)",
     "(total(CAST(@x AS REAL) * @w)@f / sum(iif((@x) IS NULL, 0, @w))@f)"},
    {"min", "min(+@l)@f", "min(@x)@f"},
    {"max", "max(+@m)@f", "max(@x)@f"},
    {"median", NULL, WEIGHTED "median(@x, @w)@f"},
    {"percentile", NULL, WEIGHTED "percentile(@x, @w)@f"},
    {"stddev", NULL, WEIGHTED "stddev(@x, @w)@f"},
};

#define ROW_COUNT "coalesce(sum(@w)@f, 0)"

struct reworder {
    struct translator translator;
    struct wording *wording;
    struct folded *folded;
    size_t width;
    bool has_failed;
};

static size_t add_hidden(struct reworder *reworder, enum number_type type)
{
    struct folded *folded = reworder->folded;
    if (reworder->width == MOST_COLUMNS) {
        reworder->has_failed = true;
        return reworder->width - 1;
    }
    char *name = folded->names[reworder->width];
    snprintf(name, sizeof folded->names[0], "%.24s_%zu", folded->table.name, reworder->width);
    folded->columns[reworder->width] = (struct column){
        name, type == NUMBER_INTEGER ? COLUMN_INTEGER : COLUMN_REAL, .is_hidden = true};
    return reworder->width++;
}

static enum number_type type_of(const struct reworder *reworder, term_id term)
{
    return reworder->folded->recipe.formula.terms.items[term].type;
}

static const char *key_for(struct reworder *reworder, term_id term)
{
    struct folded *folded = reworder->folded;
    struct layout *layout = &folded->recipe.layout;
    size_t key = 0;
    while (key < layout->key_count && layout->keys[key] != term)
        key++;
    if (key == layout->key_count) {
        layout->keys[key] = term;
        folded->places.keys[key] = add_hidden(reworder, type_of(reworder, term));
        layout->key_count += !reworder->has_failed;
    }
    return folded->names[folded->places.keys[key]];
}

static const char *measure_for(struct reworder *reworder, enum measure_kind kind, term_id term)
{
    struct folded *folded = reworder->folded;
    struct layout *layout = &folded->recipe.layout;
    size_t i = 0;
    while (i < layout->measure_count &&
           (layout->measures[i].kind != kind || layout->measures[i].term != term))
        i++;
    if (i == layout->measure_count) {
        layout->measures[i] = (struct measure){kind, term};
        folded->places.measures[i] =
            add_hidden(reworder, kind == MEASURE_COUNT ? NUMBER_INTEGER
                                 : kind == MEASURE_SUM ? NUMBER_REAL
                                                       : type_of(reworder, term));
        layout->measure_count += !reworder->has_failed;
    }
    return folded->names[folded->places.measures[i]];
}

static char *expand_letter(struct reworder *reworder, char letter, const struct phrase *call,
                           term_id term)
{
    struct folded *folded = reworder->folded;
    if (letter == 'f' && call->filter)
        return wording_text(reworder->wording, call->filter->first - 3, call->last);
    if (letter == 'x' && call->parts) {
        const struct phrase *last = call->parts;
        while (last->next)
            last = last->next;
        return wording_text(reworder->wording, call->parts->first, last->last);
    }
    if (letter == 'r' && !(type_of(reworder, term) & NUMBER_REAL))
        return memory_copy_text("0");
    if (letter == 'r')
        term = translate_reals(&folded->recipe.formula, term);
    enum measure_kind kind = letter == 's'   ? MEASURE_SUM
                             : letter == 'l' ? MEASURE_LEAST
                             : letter == 'm' ? MEASURE_MOST
                                             : MEASURE_COUNT;
    return memory_copy_text(letter == 'f'   ? ""
                            : letter == 'w' ? folded->names[folded->places.weight]
                                            : measure_for(reworder, kind, term));
}

static void expand(struct reworder *reworder, const char *pattern, const struct phrase *call,
                   term_id term)
{
    struct parcel text = {0};
    for (const char *mark; (mark = strchr(pattern, '@')); pattern = mark + 2) {
        char *value = expand_letter(reworder, mark[1], call, term);
        parcel_put(&text, pattern, (size_t)(mark - pattern));
        parcel_put(&text, value, strlen(value));
        free(value);
    }
    parcel_put(&text, pattern, strlen(pattern) + 1);
    wording_replace(reworder->wording, call->first, call->last, (char *)text.bytes);
}

/* An aggregate in a subquery belongs to this SELECT if it names only columns of this one. */
static bool may_aggregate_for_us(const struct reworder *reworder, const struct phrase *subquery)
{
    struct database *database = reworder->translator.database;
    bool has_aggregate = false;
    for (const struct token *at = subquery->first; at < subquery->last; at++) {
        struct token name = token_name(at);
        has_aggregate |= name.length && token_is(at + 1, "(") &&
                         database_aggregates(database, name.start, name.length);
    }
    if (!has_aggregate)
        return false;
    const char *start = subquery->first[1].start;
    char *sql = memory_format("%.*s", (int)(subquery->last->start - start), start);
    sqlite3_stmt *statement;
    bool stands_alone = database_prepare(database, sql, &statement, NULL);
    sqlite3_finalize(statement);
    free(sql);
    return !stands_alone;
}

/* SQLite rounds by way of text, so it is left to round what is already close. */
static bool reword_rounding(struct reworder *reworder, const struct phrase *call)
{
    const struct translator *translator = &reworder->translator;
    if (call->form != FORM_CALL || !token_is(call->word, "round"))
        return false;
    const struct phrase *value = call->parts, *digits = value->next;
    int decimals = digits ? translate_small(translator, digits) : 0;
    bool is_zero = !digits || (digits->first == digits->last && token_is(digits->first, "0"));
    struct term snap = {TERM_SNAP, NUMBER_REAL, .value = pow(10, decimals)};
    if ((decimals < 1 && !is_zero) || decimals > MOST_DECIMALS ||
        !translator_survey(translator, value).columns ||
        !translate(translator, value, true, &snap.a))
        return false;
    wording_replace(reworder->wording, value->first, value->last,
                    memory_copy_text(key_for(reworder, formula_add(translator->formula, snap))));
    return true;
}

/* An expression has the affinity of its CAST or none, while a column always has one. */
static bool reword_as_key(struct reworder *reworder, const struct phrase *phrase)
{
    term_id term;
    if (phrase->form == FORM_NAME || phrase->form == FORM_GROUP ||
        !translator_survey(&reworder->translator, phrase).columns ||
        (phrase->form == FORM_OTHER && token_is(phrase->word, "COLLATE")) ||
        !translate(&reworder->translator, phrase, false, &term))
        return reword_rounding(reworder, phrase);
    const char *key = key_for(reworder, term);
    if (phrase->form == FORM_CAST)
        wording_replace(reworder->wording, phrase->parts->first, phrase->parts->last,
                        memory_copy_text(key));
    else
        wording_replace(reworder->wording, phrase->first, phrase->last,
                        memory_format("(+%s)", key));
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): SQLite has limited the depth. */
static void reword(struct reworder *reworder, const struct phrase *phrase, bool is_of_row);

static void reword_aggregate(struct reworder *reworder, const struct phrase *call)
{
    const struct translator *translator = &reworder->translator;
    /* It might be the aggregate of the SELECT around this one. */
    for (const struct phrase *part = call->parts; part; part = part->next)
        reworder->has_failed |=
            translator->selection->is_nested && translator_survey(translator, part).is_foreign;
    if (call->filter) {
        reworder->has_failed |= translator->selection->is_nested &&
                                translator_survey(translator, call->filter).is_foreign;
        reword(reworder, call->filter, true);
    }
    const struct aggregate *row = AGGREGATES, *end = AGGREGATES + COUNT_OF(AGGREGATES);
    while (row < end && !token_names(call->word, row->name))
        row++;
    term_id term = 0;
    if (!call->is_distinct && row == end) {
        reworder->has_failed = true;
    } else if (!call->parts) {
        expand(reworder, ROW_COUNT, call, term);
    } else if (!call->is_distinct && row->measured &&
               translate(translator, call->parts, !strchr(row->measured, '+'), &term)) {
        expand(reworder, row->measured, call, term);
    } else {
        for (const struct phrase *part = call->parts; part; part = part->next)
            reword(reworder, part, true);
        if (!call->is_distinct)
            expand(reworder, row->weighted, call, term);
    }
}

/* `is_of_row` unless it may be worked out for no row at all, with NULL for each column. */
static void reword(struct reworder *reworder, const struct phrase *phrase, bool is_of_row)
{
    if (phrase->form == FORM_SUBQUERY)
        reworder->has_failed |= may_aggregate_for_us(reworder, phrase);
    else if (translator_is_aggregate(&reworder->translator, phrase))
        reword_aggregate(reworder, phrase);
    else if (!is_of_row || !reword_as_key(reworder, phrase))
        for (const struct phrase *part = phrase->parts; part; part = part->next)
            reword(reworder, part, is_of_row);
}

static void reword_condition(struct reworder *reworder, const struct phrase *phrase)
{
    term_id term;
    if (translate(&reworder->translator, phrase, true, &term)) {
        formula_require(reworder->translator.formula, term);
        wording_replace(reworder->wording, phrase->first, phrase->last, memory_copy_text("1"));
    } else if (phrase->form == FORM_GROUP ||
               (phrase->form == FORM_INFIX && token_is(phrase->word, "AND"))) {
        for (const struct phrase *part = phrase->parts; part; part = part->next)
            reword_condition(reworder, part);
    } else {
        reword(reworder, phrase, true);
    }
}
/* NOLINTEND(misc-no-recursion) */

bool select_reword(struct translator translator, size_t number, struct wording *wording,
                   struct folded *folded)
{
    const struct select *selection = translator.selection;
    const struct table *table = translator.relation->table;
    struct dependence outputs = translator_survey(&translator, &selection->outputs);
    bool is_summed = outputs.has_aggregate;
    if (!is_summed && !selection->is_grouped && (!selection->is_distinct || outputs.has_window))
        return false;
    translator.formula = &folded->recipe.formula;
    struct reworder reworder = {translator, wording, folded, table_width(table)};
    snprintf(folded->names[MOST_COLUMNS], sizeof folded->names[0], "rubato_fold%zu", number);
    memcpy(folded->columns, table->columns, reworder.width * sizeof *table->columns);
    folded->table = (struct table){folded->names[MOST_COLUMNS], .columns = folded->columns};
    folded->module = (struct module){translator.relation, &folded->table, .is_held = true};
    folded->places.weight = add_hidden(&reworder, NUMBER_INTEGER);

    const struct origin *origin = translator.origin;
    wording_replace(wording, origin->table, origin->table,
                    origin->alias == origin->table
                        ? memory_format("%s AS %s", folded->table.name, table->name)
                        : memory_copy_text(folded->table.name));
    if (selection->where)
        reword_condition(&reworder, selection->where);
    for (const struct phrase *part = selection->inputs.parts; part; part = part->next)
        reword(&reworder, part, true);
    for (const struct phrase *part = selection->outputs.parts; part; part = part->next)
        reword(&reworder, part, selection->is_grouped || !is_summed);
    return !reworder.has_failed;
}
