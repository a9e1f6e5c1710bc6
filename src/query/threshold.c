#include "query/threshold.h"

#include "base/memory.h"
#include "query/crew.h"

#include <stdlib.h>

enum {
    VALUE,
    COUNT,
};

static bool has_subquery(const struct select *selection)
{
    FOR_EACH (phrase, &selection->phrases)
        if ((*phrase)->form == FORM_SUBQUERY)
            return true;
    return false;
}

/* How many rows are sorted into the answer or skipped before it; 0 if that is not known. */
static double rows_wanted(const struct translator *translator)
{
    const struct select *selection = translator->selection;
    const struct phrase *order = selection->first_order;
    struct dependence outputs = translator_survey(translator, &selection->outputs);
    if (!order || order->form != FORM_NAME || selection->from_items > 1 || selection->is_grouped ||
        selection->is_distinct || outputs.has_aggregate || outputs.has_window ||
        has_subquery(selection))
        return 0;
    FOR_EACH (alias, &selection->aliases)
        if (!token_name(*alias).length || tokens_name_alike(*alias, order->first))
            return 0;
    double wanted = 0;
    for (const struct phrase *part = selection->limit.parts; part; part = part->next) {
        int number = translate_small(translator, part);
        if (number <= 0)
            return 0;
        wanted += number;
    }
    return wanted;
}

/* Infinite or NaN if there is none. */
static double find_bound(struct rows *rough, double wanted, bool descends, bool nulls_come_last)
{
    struct shelf shelf = {*rough};
    struct shelf_range known = shelf_find(&shelf, VALUE, (struct interval){-INFINITY, INFINITY});
    double bound = NAN;
    for (size_t i = 0; wanted > 0 && i < known.count; i++) {
        const struct sorted_cell *cell = &known.cells[descends ? known.count - 1 - i : i];
        wanted -= rough->columns[COUNT][cell->row];
        bound = cell->value + fabs(cell->value) * (descends ? -COARSENESS : COARSENESS);
    }
    bool is_sound = wanted <= 0 && (nulls_come_last || known.count == rough->count);
    shelf_free(&shelf);
    return is_sound ? bound : NAN;
}

static void add_condition(const struct translator *translator, bool descends, double bound,
                          struct wording *wording)
{
    const struct phrase *where = translator->selection->where;
    const struct phrase *order = translator->selection->first_order;
    const struct token *first = where ? where->first : translator->origin->alias;
    const struct token *last = where ? where->last : first;
    char *before = wording_text(wording, first, last);
    char *column = wording_text(wording, order->first, order->last);
    wording_replace(wording, first, last,
                    memory_format(where ? "(%s) AND %s %s %.17g" : "%s WHERE %s %s %.17g", before,
                                  column, descends ? ">=" : "<=", bound));
    free(before);
    free(column);
}

void threshold_add(struct translator translator, const struct module *module,
                   struct wording *wording)
{
    const struct select *selection = translator.selection;
    struct recipe recipe = {.layout.key_count = 1};
    translator.formula = &recipe.formula;
    double wanted = module->table->is_serial ? 0 : rows_wanted(&translator);
    struct term rough = {TERM_COARSEN, NUMBER_REAL};
    term_id condition;
    if (wanted > 0 && translate(&translator, selection->first_order, false, &rough.a) &&
        (!selection->where || translate(&translator, selection->where, true, &condition))) {
        if (selection->where)
            formula_require(&recipe.formula, condition);
        recipe.layout.keys[0] = formula_add(&recipe.formula, rough);
        struct fold *fold = crew_fold(translator.database, module, &recipe);
        struct rows rows = {COLUMN_BIT(VALUE) | COLUMN_BIT(COUNT)};
        fold_result(fold, &(struct fold_columns){{VALUE}, .weight = COUNT}, &rows);
        fold_free(fold);
        const struct token *after = selection->first_order->last + 1;
        bool descends = token_is(after, "DESC");
        double bound =
            find_bound(&rows, wanted, descends, descends && !token_is(after + 1, "NULLS"));
        if (isfinite(bound)) {
            add_condition(&translator, descends, bound, wording);
            database_explain(translator.database, "%s: the first rows lie %s %g",
                             module->table->name, descends ? "above" : "below", bound);
        }
    }
    formula_free(&recipe.formula);
}
