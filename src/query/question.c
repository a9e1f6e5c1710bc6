#include "query/question.h"

#include "query/crew.h"
#include "query/shortcut.h"
#include "query/tokens.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_our_table(const struct database *database, const char *name)
{
    FOR_EACH (module, &database->modules)
        if (sqlite3_stricmp(name, module->table->name) == 0)
            return true;
    return false;
}

/* VACUUM is an ATTACH too. A table of the user's must not hide one that may be folded. */
static const char *refusal_of(const struct database *database, int action, const char *first,
                              const char *second)
{
    static const char SEALED[] = "a query only reads the recording, and opens no other file";
    struct token name = token_at(action == SQLITE_FUNCTION ? second : first ? first : "");
    switch (action) {
    case SQLITE_ATTACH:
    case SQLITE_CREATE_VTABLE:
        return SEALED;
    case SQLITE_PRAGMA:
        return token_is(&name, "table_info table_xinfo function_list") ? NULL : SEALED;
    case SQLITE_FUNCTION:
        return token_is(&name, "load_extension fts3_tokenizer") ? SEALED : NULL;
    case SQLITE_ALTER_TABLE:
        return "create another table instead";
    case SQLITE_CREATE_TABLE:
    case SQLITE_CREATE_TEMP_TABLE:
    case SQLITE_CREATE_VIEW:
    case SQLITE_CREATE_TEMP_VIEW:
        return is_our_table(database, first) ? "the recording has a table of that name" : NULL;
    default:
        return NULL;
    }
}

static int authorise(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *trigger)
{
    (void)schema, (void)trigger;
    struct database *database = context;
    const char *refusal = refusal_of(database, action, first, second);
    database->refusal = refusal ? refusal : database->refusal;
    return refusal ? SQLITE_DENY : SQLITE_OK;
}

static const char *next_statement(const char *sql)
{
    struct token token = token_at(sql);
    while (token_is(&token, ";"))
        token = token_at(token.start + 1);
    return token.start;
}

static bool check_settings(const struct database *database, const char *sql, struct error *error)
{
    token_list tokens = tokens_cut(sql);
    bool done = true;
    FOR_EACH (setting, &database->settings) {
        bool is_used = false;
        FOR_EACH (token, &tokens)
            is_used |= token->kind == TOKEN_VALUE &&
                       token_is(&(struct token){0, token->start, 1}, ": @ $") &&
                       token_names(&(struct token){TOKEN_WORD, token->start + 1, token->length - 1},
                                   setting->name);
        if (!is_used)
            done = error_set(error, "the query has no parameter :%s", setting->name);
    }
    free(tokens.items);
    return done;
}

static void explain_reading(struct database *database)
{
    FOR_EACH (module, &database->modules) {
        struct relation *relation = module->relation;
        if (!module->table->fill && (module->is_used || relation->parts_read))
            database_explain(database, "%s: %" PRIu64 " parts read%s", module->table->name,
                             relation->parts_read, module->scans ? ", row by row in SQLite" : "");
        relation->parts_read = 0;
    }
}

static bool run(const struct question *question, const struct database *database,
                sqlite3_stmt *named, sqlite3_stmt *statement, struct error *error)
{
    if (sqlite3_column_count(statement))
        return question->take(question->context, named, statement, error);
    return sqlite3_step(statement) == SQLITE_DONE ||
           error_set(error, "%s",
                     database->refusal ? database->refusal : sqlite3_errmsg(database->connection));
}

static bool answer(const struct question *question, struct database *database,
                   sqlite3_stmt *statement, bool is_last, struct error *error)
{
    unsigned needs;
    bool reads = database_needs(database, &needs) && !sqlite3_stmt_isexplain(statement);
    if (reads && !crew_load(database, needs, is_last, error))
        return false;
    const char *sql = sqlite3_sql(statement);
    struct shortcut *shortcut = reads && !question->is_plain ? shortcut_find(database, sql) : NULL;
    if (is_last)
        crew_dismiss(database);

    /* Looking for a shortcut has made the modules forget which columns the statement uses. */
    sqlite3_stmt *plain = NULL;
    bool done = shortcut || database_prepare(database, sql, &plain, NULL) ||
                error_set(error, "%s", sqlite3_errmsg(database->connection));
    done = done && run(question, database, statement,
                       shortcut ? shortcut_statement(shortcut) : plain, error);
    sqlite3_finalize(plain);
    shortcut_free(shortcut);
    explain_reading(database);
    return done;
}

static bool answer_all(const struct question *question, struct database *database,
                       struct fault *fault)
{
    const char *sql = next_statement(question->sql);
    bool done = *sql || error_set(&fault->error, "the query is empty");
    for (const char *rest; done && *sql; sql = rest) {
        sqlite3_stmt *statement;
        database_reset(database);
        database->refusal = NULL;
        if (!database_prepare(database, sql, &statement, &rest))
            return fault_describe(database, sql, fault);
        rest = next_statement(rest);
        if (question->has_one_result && *rest && sqlite3_column_count(statement)) {
            *fault = (struct fault){.at = rest, .length = token_at(rest).length};
            done = error_set(&fault->error, "CSV and JSON hold one result, so only the last "
                                            "statement may give rows");
        }
        done = done && answer(question, database, statement, !*rest, &fault->error);
        sqlite3_finalize(statement);
    }
    return done;
}

bool question_answer(const struct question *question, struct database *database,
                     struct fault *fault)
{
    *fault = (struct fault){0};
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_set_authorizer(database->connection, authorise, database);
    bool done = check_settings(database, question->sql, &fault->error) &&
                answer_all(question, database, fault);
    crew_dismiss(database);
    return done;
}
