#include "query/database.h"

#include "analysis/listing.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "query/functions.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each of SQLite's sorting threads takes this much memory, and then spills to $TMPDIR. */
enum {
    CACHE_KB = 16 << 10,
    MOST_SORTERS = 4,
};

static bool configure(sqlite3 *connection)
{
    char pragma[64];
    snprintf(pragma, sizeof pragma, "PRAGMA cache_size = -%d", CACHE_KB);
    sqlite3_limit(connection, SQLITE_LIMIT_WORKER_THREADS,
                  (int)lesser(parallel_workers() - 1, MOST_SORTERS));
    /* Otherwise a mistyped name in double quotes is silently taken as text. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    return sqlite3_exec(connection, pragma, NULL, NULL, NULL) == SQLITE_OK &&
           functions_offer(connection);
}

struct database *database_open(const struct table *const *tables, struct study *study,
                               struct error *error)
{
    struct database *database = memory_zeroed(1, sizeof *database);
    database->team = &TEAM_OF_ONE;
    database->subject.study = study;
    database->known = study ? NEEDS_ANALYSIS : 0;
    for (; *tables; tables++) {
        struct relation *relation = memory_zeroed(1, sizeof *relation);
        *relation = (struct relation){*tables, &database->subject};
        *ARRAY_ADD(&database->modules) = (struct module){relation, *tables};
    }
    /* Counting its memory takes a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    bool done = sqlite3_open_v2("", &database->connection, flags, NULL) == SQLITE_OK &&
                configure(database->connection);
    FOR_EACH (module, &database->modules)
        done = done && module_offer(database->connection, module);
    if (done)
        return database;
    error_set(error, "cannot start SQLite: %s", sqlite3_errmsg(database->connection));
    database_close(database);
    return NULL;
}

static void unload(struct database *database)
{
    FOR_EACH (module, &database->modules)
        relation_close(module->relation);
    if (database->owns_study) {
        trace_close(database->subject.trace);
        study_close(database->subject.study);
    }
    database->subject = (struct subject){0};
    database->known = 0;
}

void database_close(struct database *database)
{
    sqlite3_close(database->connection);
    database_reset(database);
    unload(database);
    FOR_EACH (module, &database->modules)
        free(module->relation);
    free(database->modules.items);
    free(database->settings.items);
    free(database->directory);
    index_free(&database->aggregates);
    free(database);
}

static void bind_setting(sqlite3_stmt *statement, int number, const char *value)
{
    bool is_decimal = value[0] && !value[strspn(value, "0123456789+-.eE")];
    char *end;
    errno = 0;
    long long whole = strtoll(value, &end, 10);
    if (is_decimal && !*end && !errno) {
        sqlite3_bind_int64(statement, number, whole);
        return;
    }
    double real = strtod(value, &end);
    if (is_decimal && !*end)
        sqlite3_bind_double(statement, number, real);
    else
        sqlite3_bind_text(statement, number, value, -1, SQLITE_STATIC);
}

bool database_prepare(struct database *database, const char *sql, sqlite3_stmt **statement,
                      const char **rest)
{
    if (sqlite3_prepare_v2(database->connection, sql, -1, statement, rest) != SQLITE_OK)
        return false;
    for (int number = 1; number <= sqlite3_bind_parameter_count(*statement); number++) {
        const char *name = sqlite3_bind_parameter_name(*statement, number);
        FOR_EACH (setting, &database->settings)
            if (name && sqlite3_stricmp(name + 1, setting->name) == 0)
                bind_setting(*statement, number, setting->value);
    }
    return true;
}

void database_reset(struct database *database)
{
    FOR_EACH (module, &database->modules)
        module_reset(module);
}

bool database_needs(const struct database *database, unsigned *needs)
{
    bool reads = false;
    *needs = 0;
    FOR_EACH (module, &database->modules) {
        reads |= module->is_used;
        *needs |= module->is_used ? table_needs(module->table, module->used) : 0;
    }
    return reads;
}

bool database_load(struct database *database, unsigned needs, const struct team *analysts,
                   struct error *error)
{
    struct subject *subject = &database->subject;
    if (!subject->study || needs & ~database->known & NEEDS_ANALYSIS) {
        unload(database);
        database->owns_study = true;
        enum study_purpose purpose = analysts->rank ? STUDY_SURVEY : STUDY_QUERY;
        if (!(subject->study = study_begin(analysts, purpose, database->directory, error)))
            return false;
        if (needs & NEEDS_ANALYSIS)
            study_complete(subject->study);
    }
    database->known |= needs & NEEDS_ANALYSIS;
    if (needs & NEEDS_TRACE && !subject->trace)
        subject->trace = trace_open(subject->study, error);
    return subject->trace || !(needs & NEEDS_TRACE);
}

void database_tell_gaps(const struct database *database, void (*tell)(const char *line))
{
    const struct subject *subject = &database->subject;
    if (subject->study && !listing_is_whole(subject->study))
        tell("part of the recording is damaged or missing; `rubato report` says which");
    else if (subject->study && subject->study->unfinished.count)
        tell("some ranks have not ended, so their last calls may be missing");
    const struct {
        uint64_t count;
        const char *what;
    } gaps[] = {
        {subject->trace ? trace_lost(subject->trace) + subject->lost_elsewhere : 0,
         "events are missing from the trace"},
        {subject->unmatched,
         "sends and receives have no other side in the trace, and are left out"},
    };
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        char *line = memory_format("%" PRIu64 " %s", gaps[i].count, gaps[i].what);
        if (gaps[i].count)
            tell(line);
        free(line);
    }
}

static uint64_t key_of(const char *name, size_t length)
{
    uint64_t key = 0;
    for (size_t i = 0; i < length; i++)
        key = hash_bytes(&(int){tolower((unsigned char)name[i])}, sizeof(int), key);
    return key;
}

static int note_aggregate(void *aggregates, int count, char **values, char **names)
{
    (void)count, (void)names;
    index_add(aggregates, key_of(values[0], strlen(values[0])));
    return 0;
}

bool database_aggregates(struct database *database, const char *name, size_t length)
{
    if (!database->aggregates.count)
        sqlite3_exec(database->connection,
                     "SELECT name FROM pragma_function_list() WHERE type <> 's'", note_aggregate,
                     &database->aggregates, NULL);
    /* Where SQLite cannot list them, any function may be one. */
    size_t number;
    return !database->aggregates.count ||
           index_find(&database->aggregates, key_of(name, length), &number);
}

void database_explain(const struct database *database, const char *format, ...)
{
    if (!database->explain)
        return;
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    database->explain(line);
}
