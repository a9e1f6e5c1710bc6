#include "query/shortcut.h"

#include "base/memory.h"
#include "query/crew.h"
#include "query/rewording.h"

#include <stdlib.h>

/* Rewording takes time with the square of the length. */
enum {
    MOST_TOKENS = 20000
};

struct shortcut {
    struct database *database;
    struct wording wording;
    ARRAY(struct folded *) folds;
    sqlite3_stmt *statement;
};

/* These differ between rows that a fold takes as one. */
static bool tells_rows_apart(const token_list *tokens)
{
    FOR_EACH (token, tokens) {
        struct token name = token_name(token);
        if (token_is(&name, "random randomblob rowid oid _rowid_"))
            return true;
    }
    return false;
}

static bool is_defined_by_with(const token_list *tokens, const char *name)
{
    FOR_EACH (token, tokens)
        if (token_names(token, name) &&
            (token_is(token + 1, "(") ||
             (token_is(token + 1, "AS") && token_is(token + 2, "( NOT MATERIALIZED"))))
            return true;
    return false;
}

static const struct module *find_large_table(const struct shortcut *shortcut,
                                             struct translator *translator)
{
    FOR_EACH (origin, &translator->selection->origins) {
        FOR_EACH (module, &shortcut->database->modules) {
            const struct table *table = module->table;
            if (table->fill || !token_names(origin->table, table->name) ||
                is_defined_by_with(&shortcut->wording.tokens, table->name))
                continue;
            translator->origin = origin;
            translator->relation = module->relation;
            return module;
        }
    }
    return NULL;
}

static sqlite3_stmt *prepare(struct shortcut *shortcut)
{
    const token_list *tokens = &shortcut->wording.tokens;
    char *sql = wording_text(&shortcut->wording, tokens->items, tokens->items + tokens->count - 1);
    database_reset(shortcut->database);
    FOR_EACH (folded, &shortcut->folds)
        module_reset(&(*folded)->module);
    sqlite3_stmt *statement;
    database_prepare(shortcut->database, sql, &statement, NULL);
    free(sql);
    return statement;
}

/* SQLite alone knows which of the table's columns the statement still names, however it does. */
static bool add_remaining_keys(struct folded *folded)
{
    struct layout *layout = &folded->recipe.layout;
    for (size_t i = 0; folded->columns[i].name && !folded->columns[i].is_hidden; i++) {
        if (!(folded->module.used & COLUMN_BIT(i)))
            continue;
        if (folded->columns[i].type == COLUMN_MOMENT)
            return false;
        layout->keys[layout->key_count] = formula_column(&folded->recipe.formula, NUMBER_REAL, i);
        folded->places.keys[layout->key_count++] = i;
    }
    return true;
}

static bool fill(struct shortcut *shortcut, const struct module *module, struct folded *folded)
{
    struct database *database = shortcut->database;
    sqlite3_stmt *statement =
        module_offer(database->connection, &folded->module) ? prepare(shortcut) : NULL;
    bool is_accepted = statement && folded->module.is_used;
    sqlite3_finalize(statement);
    if (!is_accepted || !add_remaining_keys(folded))
        return false;
    struct rows *rows = &folded->module.shelf.rows;
    rows->wanted = folded->module.used;
    struct fold *fold = crew_fold(database, module, &folded->recipe);
    bool done = fold_result(fold, &folded->places, rows);
    fold_free(fold);
    if (done)
        database_explain(database, "%s: folded into %zu groups", module->table->name, rows->count);
    else
        database_explain(database, "%s: could not be folded within its limits",
                         module->table->name);
    return done;
}

static void drop_last_fold(struct shortcut *shortcut)
{
    struct folded *folded = shortcut->folds.items[--shortcut->folds.count];
    if (folded->module.table)
        module_withdraw(shortcut->database->connection, &folded->module);
    formula_free(&folded->recipe.formula);
    free(folded);
}

static void fold_selection(struct shortcut *shortcut, const struct select *selection)
{
    struct translator translator = {shortcut->database, selection};
    const struct module *module = find_large_table(shortcut, &translator);
    unsigned needs = module ? module->table->needs : 0;
    if (!module || (needs & NEEDS_TRACE && !shortcut->database->subject.trace))
        return;
    relation_open(module->relation);
    size_t edits = shortcut->wording.edits.count;
    struct folded *folded = *ARRAY_ADD(&shortcut->folds) = memory_zeroed(1, sizeof *folded);
    if (select_reword(translator, shortcut->folds.count, &shortcut->wording, folded) &&
        fill(shortcut, module, folded))
        return;
    wording_revert(&shortcut->wording, edits);
    drop_last_fold(shortcut);
}

static bool has_all_columns(const struct shortcut *shortcut)
{
    FOR_EACH (folded, &shortcut->folds)
        if ((*folded)->module.used & ~(*folded)->module.shelf.rows.wanted)
            return false;
    return true;
}

struct shortcut *shortcut_find(struct database *database, const char *sql)
{
    struct shortcut *shortcut = memory_zeroed(1, sizeof *shortcut);
    *shortcut = (struct shortcut){database, {tokens_cut(sql)}};
    const token_list *tokens = &shortcut->wording.tokens;
    bool is_worth_trying = tokens->count <= MOST_TOKENS && !tells_rows_apart(tokens);
    /* From the end, so that a SELECT is reworded after those within it. */
    for (size_t i = tokens->count; is_worth_trying && i--;) {
        if (!token_is(&tokens->items[i], "SELECT"))
            continue;
        struct select selection;
        if (select_parse(tokens, &tokens->items[i], &selection))
            fold_selection(shortcut, &selection);
        select_free(&selection);
    }
    if (shortcut->folds.count && (shortcut->statement = prepare(shortcut)) &&
        has_all_columns(shortcut))
        return shortcut;
    shortcut_free(shortcut);
    return NULL;
}

sqlite3_stmt *shortcut_statement(const struct shortcut *shortcut)
{
    return shortcut->statement;
}

void shortcut_free(struct shortcut *shortcut)
{
    if (!shortcut)
        return;
    sqlite3_finalize(shortcut->statement);
    while (shortcut->folds.count)
        drop_last_fold(shortcut);
    wording_revert(&shortcut->wording, 0);
    free(shortcut->wording.edits.items);
    free(shortcut->wording.tokens.items);
    free(shortcut->folds.items);
    free(shortcut);
}
