#include "made_up.h"

#include "base/memory.h"
#include "check.h"
#include "query/functions.h"

#include <stdlib.h>
#include <string.h>

static const char *const NAMES[] = {"MPI_Send", "MPI_Wait", "mpi_send", "write", "7", ""};

/* One is empty, and one is longer than a tile. */
static const size_t LENGTHS[BIG_PARTS] = {40, 0, TILE + 30, 1, 60, 25};

static const struct column BIG_COLUMNS[] = {{"rank", COLUMN_INTEGER},
                                            {"name", COLUMN_TEXT},
                                            {"t", COLUMN_MOMENT},
                                            {"d", COLUMN_REAL},
                                            {"n", COLUMN_INTEGER},
                                            {"k", COLUMN_INTEGER},
                                            {0}};

static const struct column SMALL_COLUMNS[] = {
    {"k", COLUMN_INTEGER}, {"label", COLUMN_TEXT}, {"factor", COLUMN_REAL}, {0}};

static void list_names(struct relation *relation)
{
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        dictionary_add(&relation->dictionary, NAMES[i]);
}

static double rank_of(size_t part)
{
    return floor((double)part * BIG_RANKS / BIG_PARTS);
}

/* Part p lasts from second p to second p + 1. */
static void begin(struct table_scan *scan)
{
    size_t *parts = scan->state = memory_zeroed(BIG_PARTS, sizeof *parts);
    for (size_t part = 0; part < BIG_PARTS; part++) {
        struct box box = {0};
        box_set(&box, 0, rank_of(part), rank_of(part));
        box_set(&box, 2, (double)part, (double)part + 1);
        if (formula_admits(scan->formula, &box) && table_scan_owns(scan, 0, 1, part, BIG_PARTS))
            parts[scan->parts++] = part;
    }
}

static double sometimes(uint64_t *seed, uint64_t kinds, double least, double step)
{
    return cell_if(random_below(seed, 8), least + step * (double)random_below(seed, kinds));
}

static void fill_part(size_t part, struct rows *rows)
{
    uint64_t seed = part;
    rows->first = first_ordinal(part, BIG_PARTS);
    for (size_t row = 0; row < LENGTHS[part]; row++) {
        double name = sometimes(&seed, COUNT_OF(NAMES), 0, 1), d = sometimes(&seed, 25, -1, 0.125);
        double n = sometimes(&seed, 12, -4, 1), k = sometimes(&seed, 4, 0, 1);
        ROWS_ADD(rows, rank_of(part), name, (double)part + (double)row / 1024, d, n, k);
    }
}

static bool read_part(struct table_scan *scan, size_t part, struct rows *rows, struct batch *batch)
{
    (void)batch;
    fill_part(((const size_t *)scan->state)[part], rows);
    return true;
}

static void end(struct table_scan *scan)
{
    free(scan->state);
}

static void fill_small(struct relation *relation, struct rows *rows)
{
    ROWS_ADD(rows, 0, cell_text(relation, "write"), 0.5);
    ROWS_ADD(rows, 1, cell_text(relation, "1"), 2);
    ROWS_ADD(rows, 1, NAN, -1);
    ROWS_ADD(rows, 3, cell_text(relation, "MPI_Send"), NAN);
    ROWS_ADD(rows, NAN, cell_text(relation, "7"), 1);
}

const struct table big_table = {"big",          .columns = BIG_COLUMNS, .list_texts = list_names,
                                .begin = begin, .read = read_part,      .end = end};
const struct table small_table = {"small", .columns = SMALL_COLUMNS, .fill = fill_small};

static size_t folds_seen;

static void count_folds(const char *line)
{
    folds_seen += strstr(line, "folded into") || strstr(line, "the first rows");
}

struct database *made_up_open(void)
{
    static const struct table *const tables[] = {&big_table, &small_table, NULL};
    static struct study study;
    struct error error;
    struct database *database = database_open(tables, &study, &error);
    assert_non_null(database);
    database->explain = count_folds;
    return database;
}

static void insert(sqlite3 *witness, const struct relation *relation, const struct rows *rows,
                   const char *sql)
{
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_prepare_v2(witness, sql, -1, &statement, NULL), SQLITE_OK);
    for (size_t row = 0; row < rows->count; row++) {
        for (int i = 0; relation->table->columns[i].name; i++) {
            double cell = rows->columns[i][row];
            if (relation->table->columns[i].type == COLUMN_TEXT && !isnan(cell))
                sqlite3_bind_text(statement, i + 1, relation->dictionary.texts.items[(size_t)cell],
                                  -1, SQLITE_STATIC);
            else
                sqlite3_bind_double(statement, i + 1, cell);
        }
        assert_int_equal(sqlite3_step(statement), SQLITE_DONE);
        sqlite3_reset(statement);
    }
    sqlite3_finalize(statement);
}

sqlite3 *made_up_witness(void)
{
    sqlite3 *witness;
    assert_int_equal(sqlite3_open(":memory:", &witness), SQLITE_OK);
    assert_true(functions_offer(witness));
    sqlite3_exec(witness,
                 "CREATE TABLE big(rank INTEGER, name TEXT, t REAL, d REAL, n INTEGER, k INTEGER);"
                 "CREATE TABLE small(k INTEGER, label TEXT, factor REAL)",
                 NULL, NULL, NULL);
    struct relation big = {&big_table}, small = {&small_table};
    struct rows rows = {COLUMN_BIT(table_width(&big_table)) - 1};
    list_names(&big);
    for (size_t part = 0; part < BIG_PARTS; part++)
        fill_part(part, &rows);
    insert(witness, &big, &rows, "INSERT INTO big VALUES (?, ?, ?, ?, ?, ?)");
    rows.count = 0;
    fill_small(&small, &rows);
    insert(witness, &small, &rows, "INSERT INTO small VALUES (?, ?, ?)");
    rows_free(&rows);
    relation_close(&big);
    relation_close(&small);
    return witness;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sums of reals differ in their last digits with the order of their terms. */
static char *line_of(sqlite3_stmt *statement)
{
    sqlite3_str *line = sqlite3_str_new(NULL);
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        int type = sqlite3_column_type(statement, i);
        double real = sqlite3_column_double(statement, i);
        if (type == SQLITE_FLOAT)
            sqlite3_str_appendf(line, "%!.8g|", fabs(real) < 1e-9 ? 0 : real * (1 + 3e-11));
        else
            sqlite3_str_appendf(line, type == SQLITE_INTEGER ? "%s|" : "%Q|",
                                sqlite3_column_text(statement, i));
    }
    return sqlite3_str_finish(line);
}

char *made_up_rows(sqlite3_stmt *statement)
{
    ARRAY(char *) lines = {0};
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        *ARRAY_ADD(&lines) = line_of(statement);
    ARRAY_SORT(&lines, by_text);
    struct parcel text = {0};
    FOR_EACH (line, &lines) {
        parcel_put(&text, *line, strlen(*line));
        parcel_put(&text, "\n", 1);
        sqlite3_free(*line);
    }
    free(lines.items);
    const char *ending = status == SQLITE_DONE ? "" : sqlite3_errmsg(sqlite3_db_handle(statement));
    text.size = *ending ? 0 : text.size;
    parcel_put(&text, ending, strlen(ending) + 1);
    return (char *)text.bytes;
}

static bool take(void *answer, sqlite3_stmt *named, sqlite3_stmt *rows, struct error *error)
{
    (void)error;
    assert_int_equal(sqlite3_column_count(named), sqlite3_column_count(rows));
    *(char **)answer = made_up_rows(rows);
    return true;
}

char *made_up_answer(struct database *database, const char *sql, bool is_plain, size_t *folds)
{
    char *answer = NULL;
    struct fault fault;
    folds_seen = 0;
    if (!question_answer(&(struct question){sql, is_plain, true, take, &answer}, database, &fault))
        answer = memory_copy_text(fault.error.message);
    if (folds)
        *folds = folds_seen;
    return answer;
}
