#include "query/shortcut.h"

#include "base/memory.h"
#include "query/crew.h"
#include "query/rewording.h"
#include "query/threshold.h"

#include <stdlib.h>
#include <string.h>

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

/* The statement as it is now worded, from some token on. */
static sqlite3_stmt *prepare(struct shortcut *shortcut, size_t first)
{
    const token_list *tokens = &shortcut->wording.tokens;
    char *sql =
        wording_text(&shortcut->wording, tokens->items + first, tokens->items + tokens->count - 1);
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
        module_offer(database->connection, &folded->module) ? prepare(shortcut, 0) : NULL;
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
    threshold_add(translator, module, &shortcut->wording);
}

static bool has_all_columns(const struct shortcut *shortcut)
{
    FOR_EACH (folded, &shortcut->folds)
        if ((*folded)->module.used & ~(*folded)->module.shelf.rows.wanted)
            return false;
    return true;
}

/* Where the rows come from: 0 in a query, past the AS of CREATE TABLE, and else the end. */
static size_t start_of_query(const token_list *tokens)
{
    const struct token *at = tokens->items;
    if (token_is(at, "SELECT WITH VALUES"))
        return 0;
    bool creates_table =
        token_is(at, "CREATE") && (token_is(at + 1, "TABLE") || token_is(at + 2, "TABLE"));
    while (at->length && !(creates_table && at > tokens->items && token_is(at - 1, "AS")))
        at++;
    return (size_t)(at - tokens->items);
}

/* A new table would take the names of the fold's columns, where the query gives none. */
static bool keeps_names(struct shortcut *shortcut, size_t start)
{
    sqlite3_stmt *original, *reworded = prepare(shortcut, start);
    database_prepare(shortcut->database, shortcut->wording.tokens.items[start].start, &original,
                     NULL);
    bool keeps = original && reworded;
    for (int i = 0; keeps && i < sqlite3_column_count(original); i++)
        keeps = !strcmp(sqlite3_column_name(original, i), sqlite3_column_name(reworded, i));
    sqlite3_finalize(original);
    sqlite3_finalize(reworded);
    return keeps;
}

struct shortcut *shortcut_find(struct database *database, const char *sql)
{
    struct shortcut *shortcut = memory_zeroed(1, sizeof *shortcut);
    *shortcut = (struct shortcut){database, {tokens_cut(sql)}};
    const token_list *tokens = &shortcut->wording.tokens;
    bool is_worth_trying = tokens->count <= MOST_TOKENS && !tells_rows_apart(tokens);
    size_t start = start_of_query(tokens);
    /* From the end, so that a SELECT is reworded after those within it. */
    for (size_t i = tokens->count; is_worth_trying && i-- > start;) {
        if (!token_is(&tokens->items[i], "SELECT"))
            continue;
        struct select selection;
        if (select_parse(tokens, &tokens->items[i], &selection))
            fold_selection(shortcut, &selection);
        select_free(&selection);
    }
    if (shortcut->wording.edits.count && (!start || keeps_names(shortcut, start)) &&
        (shortcut->statement = prepare(shortcut, 0)) && has_all_columns(shortcut))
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
