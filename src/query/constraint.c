#include "query/constraint.h"

#include <string.h>

/* A choice is written as a letter for its column, and one of these. */
enum test {
    EQUAL = '=',
    AT_LEAST = '>',
    AT_MOST = '<',
    AMONG = 'i',
    LIKE = 'l',
    GLOB = 'g',
    FIRST_LETTER = '0',
};

/* Only their proportions matter: a join should read a large table once, or in few places. */
static const double LARGE_ROWS = 1e8, SMALL_ROWS = 100;
static const double KEPT_BY_EQUAL = 0.02, KEPT_BY_BOUND = 0.1;

static enum test test_of(const struct column *column, sqlite3_index_info *offer, int number)
{
    bool is_text = column->type == COLUMN_TEXT;
    switch (offer->aConstraint[number].op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        if (sqlite3_vtab_in(offer, number, 1))
            return AMONG;
        return !is_text || !sqlite3_stricmp(sqlite3_vtab_collation(offer, number), "BINARY") ? EQUAL
                                                                                             : 0;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return is_text ? 0 : AT_LEAST;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return is_text ? 0 : AT_MOST;
    case SQLITE_INDEX_CONSTRAINT_LIKE:
        return is_text ? LIKE : 0;
    case SQLITE_INDEX_CONSTRAINT_GLOB:
        return is_text ? GLOB : 0;
    default:
        return 0;
    }
}

static bool saves_reading(const struct table *table, const struct column *column)
{
    return !table->is_serial && (column->type == COLUMN_MOMENT || !strcmp(column->name, "rank"));
}

int constraints_choose(const struct table *table, bool is_held, sqlite3_index_info *offer)
{
    char *chosen = sqlite3_malloc(2 * offer->nConstraint + 1);
    if (!chosen)
        return SQLITE_NOMEM;
    double rows = is_held ? SMALL_ROWS : LARGE_ROWS, cost = rows;
    size_t count = 0;
    for (int i = 0; i < offer->nConstraint; i++) {
        int number = offer->aConstraint[i].iColumn;
        if (!offer->aConstraint[i].usable || number < 0)
            continue;
        const struct column *column = &table->columns[number];
        enum test test = test_of(column, offer, i);
        if (!test)
            continue;
        chosen[2 * count] = (char)(FIRST_LETTER + number);
        chosen[2 * count + 1] = (char)test;
        offer->aConstraintUsage[i].argvIndex = (int)++count;
        double kept = test == EQUAL ? KEPT_BY_EQUAL : KEPT_BY_BOUND;
        rows *= kept;
        cost *= is_held ? kept : saves_reading(table, column) ? KEPT_BY_BOUND : 1 - KEPT_BY_EQUAL;
    }
    chosen[2 * count] = '\0';
    offer->idxStr = chosen;
    offer->needToFreeIdxStr = true;
    offer->estimatedRows = (sqlite3_int64)ceil(rows);
    offer->estimatedCost = 1 + cost;
    return SQLITE_OK;
}

static size_t column_of(const struct constraints *constraints, size_t number)
{
    return (size_t)(constraints->chosen[2 * number] - FIRST_LETTER);
}

/* The cell that equals a value, or NaN if none can. False if SQLite would convert one of them. */
static bool cell_for(const struct constraints *constraints, size_t column, sqlite3_value *value,
                     double *cell)
{
    int type = sqlite3_value_type(value);
    *cell = NAN;
    if (type == SQLITE_NULL)
        return true;
    if (constraints->table->columns[column].type == COLUMN_TEXT) {
        if (type == SQLITE_TEXT)
            *cell =
                dictionary_find(constraints->dictionary, (const char *)sqlite3_value_text(value));
        return type == SQLITE_TEXT;
    }
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return false;
    *cell = sqlite3_value_double(value);
    return true;
}

static size_t trimmed_length(const char *text)
{
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

/* SQLite makes a list of `a = 'x' OR a = 'y' COLLATE NOCASE`, and does not tell of the collation.
 */
static void add_alike(const struct dictionary *dictionary, const char *wanted,
                      struct formula *formula)
{
    size_t length = trimmed_length(wanted);
    FOR_EACH (text, &dictionary->texts)
        if (trimmed_length(*text) == length && !sqlite3_strnicmp(*text, wanted, (int)length))
            *ARRAY_ADD(&formula->numbers) = (double)(text - dictionary->texts.items);
}

static void require_among(const struct constraints *constraints, size_t column, sqlite3_value *list,
                          struct formula *formula)
{
    size_t first = formula->numbers.count;
    sqlite3_value *value;
    int status = sqlite3_vtab_in_first(list, &value);
    for (double cell; status == SQLITE_OK; status = sqlite3_vtab_in_next(list, &value)) {
        if (!cell_for(constraints, column, value, &cell))
            return;
        if (sqlite3_value_type(value) == SQLITE_TEXT)
            add_alike(constraints->dictionary, (const char *)sqlite3_value_text(value), formula);
        else if (!isnan(cell))
            *ARRAY_ADD(&formula->numbers) = cell;
    }
    struct term among = {TERM_IN, NUMBER_INTEGER, formula_column(formula, NUMBER_REAL, column)};
    if (status == SQLITE_DONE)
        formula_require(formula, formula_add_list(formula, among, first));
}

static void require_match(const struct constraints *constraints, size_t column, enum test test,
                          sqlite3_value *value, struct formula *formula)
{
    if (sqlite3_value_type(value) != SQLITE_TEXT)
        return;
    const char *pattern = (const char *)sqlite3_value_text(value);
    size_t first = formula->numbers.count;
    FOR_EACH (text, &constraints->dictionary->texts)
        if (!(test == LIKE ? sqlite3_strlike(pattern, *text, 0) : sqlite3_strglob(pattern, *text)))
            *ARRAY_ADD(&formula->numbers) = (double)(text - constraints->dictionary->texts.items);
    struct term among = {TERM_IN, NUMBER_INTEGER, formula_column(formula, NUMBER_REAL, column)};
    formula_require(formula, formula_add_list(formula, among, first));
}

struct formula constraints_formula(const struct constraints *constraints)
{
    struct formula formula = {0};
    for (size_t i = 0; i < constraints->count; i++) {
        size_t column = column_of(constraints, i);
        enum test test = (enum test)constraints->chosen[2 * i + 1];
        double cell;
        if (test == AMONG) {
            require_among(constraints, column, constraints->values[i], &formula);
        } else if (test == LIKE || test == GLOB) {
            require_match(constraints, column, test, constraints->values[i], &formula);
        } else if (cell_for(constraints, column, constraints->values[i], &cell)) {
            term_id cells = formula_column(&formula, NUMBER_REAL, column);
            term_id bound = formula_constant(&formula, NUMBER_REAL, cell);
            formula_require(&formula,
                            test == AT_LEAST
                                ? formula_test(&formula, TERM_AT_MOST, bound, cells)
                                : formula_test(&formula, test == EQUAL ? TERM_EQUAL : TERM_AT_MOST,
                                               cells, bound));
        }
    }
    return formula;
}

struct shelf_range constraints_find(const struct constraints *constraints, struct shelf *shelf)
{
    static const struct sorted_cell NONE;
    struct box box;
    box.known = 0;
    for (size_t i = 0; i < constraints->count; i++) {
        size_t column = column_of(constraints, i);
        enum test test = (enum test)constraints->chosen[2 * i + 1];
        double cell;
        if ((test != EQUAL && test != AT_LEAST && test != AT_MOST) ||
            !cell_for(constraints, column, constraints->values[i], &cell))
            continue;
        if (isnan(cell))
            return (struct shelf_range){&NONE, 0};
        if (!(box.known & COLUMN_BIT(column)))
            box_set(&box, column, -INFINITY, INFINITY);
        if (test != AT_MOST)
            box.cells[column].start = fmax(box.cells[column].start, cell);
        if (test != AT_LEAST)
            box.cells[column].end = fmin(box.cells[column].end, cell);
    }
    struct shelf_range best = {0};
    for (column_set left = box.known; left; left &= left - 1) {
        size_t column = (size_t)__builtin_ctzll(left);
        struct shelf_range range = shelf_find(shelf, column, box.cells[column]);
        if (!best.cells || range.count < best.count)
            best = range;
    }
    return best;
}
