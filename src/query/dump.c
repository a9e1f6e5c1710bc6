#include "query/dump.h"

#include "base/memory.h"
#include "query/database.h"
#include "query/printer.h"
#include "query/tokens.h"

#include <stdlib.h>
#include <string.h>

/* The file is thrown away after a failure, so it needs no journal. */
#define ATTACH_OUTPUT                                                                             \
    "ATTACH '%q%q' AS output; PRAGMA output.page_size = 16384; PRAGMA output.journal_mode = OFF;" \
    "PRAGMA output.synchronous = OFF; PRAGMA output.secure_delete = OFF"

/* Takes over `sql`, which is from `sqlite3_mprintf`. */
static bool execute(struct database *database, char *sql, const char *path, struct error *error)
{
    if (!sql)
        memory_exhausted();
    int status = sqlite3_exec(database->connection, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    int cause = 0;
    if (status == SQLITE_IOERR)
        sqlite3_file_control(database->connection, "output", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return status == SQLITE_OK ||
           error_set(error, "cannot write %s: %s", path,
                     cause ? strerror(cause) : sqlite3_errmsg(database->connection));
}

/* Takes over `rows`, which is a SELECT from `sqlite3_str_finish`. So does the next. */
static bool write_sqlite(struct database *database, const struct table *table, char *rows,
                         const char *path, struct error *error)
{
    return execute(database,
                   sqlite3_mprintf("CREATE TABLE output.%s%z; INSERT INTO output.%s %z",
                                   table->name, module_columns(table), table->name, rows),
                   path, error);
}

static bool write_csv(struct database *database, const struct table *table, char *rows,
                      const char *directory, struct error *error)
{
    char *path = memory_format("%s/%s.csv", directory, table->name);
    struct printer printer = {PRINT_CSV, fopen(path, "wxe"), path};
    sqlite3_stmt *statement = NULL;
    bool done = (printer.out || error_set(error, "cannot write %s: %m", path)) &&
                (database_prepare(database, rows, &statement, NULL) ||
                 error_set(error, "%s", sqlite3_errmsg(database->connection))) &&
                printer_print(&printer, statement, statement, error);
    if (printer.out && fclose(printer.out) != 0 && done)
        done = error_set(error, "cannot write %s: %m", path);
    sqlite3_finalize(statement);
    sqlite3_free(rows);
    free(path);
    return done;
}

static void require_ranks(sqlite3_str *sql, const char *column, const struct study *study,
                          const bool *wanted)
{
    sqlite3_str_appendf(sql, " AND %s IN (NULL", column);
    for (size_t rank = 0; rank < study->ranks.count; rank++)
        if (wanted[rank])
            sqlite3_str_appendf(sql, ", %llu", (sqlite3_uint64)study->ranks.items[rank].number);
    sqlite3_str_appendall(sql, ")");
}

static char *select_rows(const struct table *table, const struct study *study,
                         const struct trace_filter *filter)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "SELECT * FROM main.%s WHERE 1", table->name);
    for (const struct column *column = table->columns; !table->fill && column->name; column++) {
        struct token name = token_at(column->name);
        bool is_time = token_is(&name, "start_s sent_s") ||
                       (table == &samples_table && token_is(&name, "time_s"));
        if (filter->ranks && token_is(&name, "rank sender receiver"))
            require_ranks(sql, column->name, study, filter->ranks);
        if (filter->start_ns > INT64_MIN && is_time)
            sqlite3_str_appendf(sql, " AND %s >= %lld / 1e9", column->name,
                                (sqlite3_int64)filter->start_ns);
        if (filter->end_ns < INT64_MAX && is_time)
            sqlite3_str_appendf(sql, " AND %s <= %lld / 1e9", column->name,
                                (sqlite3_int64)filter->end_ns);
    }
    return sqlite3_str_finish(sql);
}

bool dump_tables(struct study *study, struct trace *trace, const struct trace_filter *filter,
                 enum dump_format format, const char *path, struct error *error)
{
    struct database *database = database_open(TABLES, study, error);
    if (!database)
        return false;
    database->subject.trace = trace;
    /* A name that begins with file: would be taken for a URI. */
    bool done = format == DUMP_CSV ||
                execute(database, sqlite3_mprintf(ATTACH_OUTPUT, path[0] == '/' ? "" : "./", path),
                        path, error);
    for (const struct table *const *table = TABLES; done && *table; table++) {
        if (trace || !((*table)->needs & NEEDS_TRACE))
            done = (format == DUMP_CSV ? write_csv : write_sqlite)(
                database, *table, select_rows(*table, study, filter), path, error);
        database_reset(database);
    }
    database_close(database);
    return done;
}
